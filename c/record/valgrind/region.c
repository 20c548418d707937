/* Decides which part of the run is counted: that which is in a counted call of --function, between
 * the markers, and after --skip.
 *
 * Until counting first begins nothing is recorded, unless the caches are to be warm. The tool then
 * sleeps: its code only counts instructions. It wakes by discarding all translations.
 *
 * To act at an exact instruction, generated code compares their number with an alarm. Most of the
 * time it does so once a translation, and the alarm is set early. For the last stretch it is
 * careful, and does so at each instruction. */
#include "code.h"

#include "pub_tool_options.h"

/* Valgrind's own. It may be called only while no generated code is running. */
extern void VG_(discard_translations)(Addr start, ULong length, const HChar *who);

#define NEVER (1ull << 62)

enum { LONGEST_TRANSLATION = 1024 }; /* in instructions, after unrolling */

static Bool has_begun, is_asleep, is_careful, is_in_call, is_marked, is_in_vain;
static Bool falls_into_function;
static ULong alarm = NEVER;
static VexRegisterUpdates updates_when_awake;

static void decide(void) {
    Bool is_within = instructions >= (ULong)options.skip && (is_in_call || !options.gated) &&
                     (is_marked || !options.markers);
    if (!has_begun && (is_within || options.warm)) {
        has_begun = True;
        channel_start();
        alarm = 0;
    }
    channel_set_counting(is_within && !is_in_vain);
}

void region_set_in_call(Bool is_in) {
    is_in_call = is_in;
    decide();
}

void region_set_marked(Bool is_between, Bool will_be_zeroed) {
    is_marked = is_between, is_in_vain = will_be_zeroed;
    decide();
}

/* Keeping every register up to date is slow, and only those who read them need it. */
static void set_asleep(Bool sleeps) {
    Bool reads_registers =
        falls_into_function || options.allocations || options.cores || is_careful;
    is_asleep = sleeps;
    VG_(clo_px_file_backed) =
        sleeps && !reads_registers ? VexRegUpdSpAtMemAccess : updates_when_awake;
}

/* The block that ends in a marker may turn out to be counted. */
enum recording region_recording(Bool ends_in_request) {
    return is_asleep && !(options.markers && ends_in_request) ? RECORD_NOTHING : options.recording;
}

/* Uncounted instructions bring --stop-after no nearer, so then the alarm is only set again. */
static void set_alarm(void) {
    ULong left = instructions < (ULong)options.skip ? options.skip - instructions
                 : options.stop_after               ? options.stop_after - channel_counted()
                                                    : NEVER - instructions;
    if (left == 0)
        stop_early();
    is_careful = left <= LONGEST_TRANSLATION;
    alarm = instructions + left - (is_careful ? 0 : LONGEST_TRANSLATION);
}

void region_start(void) {
    updates_when_awake = VG_(clo_px_file_backed);
    decide();
    set_alarm();
    /* Graded code must meet its limit, and with cores new translations would move the turns. */
    Bool may_sleep = !options.guard && !(options.cores && !options.skip && !options.markers);
    set_asleep(may_sleep && !has_begun);
}

void region_after_code(void) {
    if (instructions < alarm)
        return;
    Bool was_asleep = is_asleep, was_careful = is_careful;
    VexRegisterUpdates updates = VG_(clo_px_file_backed);
    decide();
    set_alarm();
    set_asleep(is_asleep && !has_begun);
    if (is_asleep != was_asleep || is_careful != was_careful || VG_(clo_px_file_backed) != updates)
        VG_(discard_translations)(0x1000, ~(Addr)0x1fff, "region");
}

/* This way out does nothing but return to Valgrind, which then calls region_after_code. */
static void check_alarm(struct code *c, Addr address) {
    record_end(c);
    IRExpr *now = load(c, Ity_I64, &instructions), *then = load(c, Ity_I64, &alarm), *rings;
    if (VG_WORDSIZE == 8) {
        rings = binary(c, Iop_CmpLE64U, then, now);
    } else {
        /* A 32-bit host cannot order 64-bit numbers, but can tell the sign of their difference. */
        IRExpr *top = value(c, IRExpr_Unop(Iop_64HIto32, binary(c, Iop_Sub64, now, then)));
        rings = binary(c, Iop_CmpLE32S, IRExpr_Const(IRConst_U32(0)), top);
    }
    addStmtToIRSB(
        c->out, IRStmt_Exit(rings, Ijk_InvalICache, WORD(address)->Iex.Const.con, c->out->offsIP));
}

void region_at_instruction(struct code *c, Addr address, Bool is_first) {
    Bool has_alarm = is_asleep || options.stop_after || instructions < (ULong)options.skip;
    if (has_alarm && (is_first || is_careful))
        check_alarm(c, address);
    if (is_first && options.markers && c->out->jumpkind == Ijk_ClientReq)
        call(c, NULL, channel_mark, mkIRExprVec_0());
    if (!gate_at_instruction(c, address) || !is_asleep)
        return;
    check_alarm(c, address);
    /* To leave in the middle needs every register. The alarm has this translation made again. */
    if (!is_first && !falls_into_function)
        falls_into_function = True, alarm = 0;
}
