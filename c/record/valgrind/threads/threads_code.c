/* Generates the code by which a turn ends. */
#include "record/valgrind/code.h"
#include "threads.h"

/* When each of some words was last written. A core that is ahead may have let a spin lock go with
 * an ordinary store. Another that then takes the lock must wait until that moment. */
static struct writing {
    ULong address, time;
} writings[4096];

/* A call of a function that takes the registers first, and may change them. */
static IRDirty *with_registers(IRTemp result, void *function, IRExpr **arguments) {
    IRDirty *dirty = unsafeIRDirty_0_N(0, "threads", VG_(fnptr_to_fnentry)(function), arguments);
    dirty->tmp = result;
    dirty->nFxState = 1;
    VG_(memset)(dirty->fxState, 0, sizeof dirty->fxState);
    dirty->fxState[0].fx = Ifx_Modify;
    dirty->fxState[0].offset = FIRST_REGISTER;
    dirty->fxState[0].size = sizeof(VexGuestAMD64State) - FIRST_REGISTER;
    return dirty;
}

static void leave_if(struct code *c, IRExpr *condition, Addr comes_back_to) {
    addStmtToIRSB(c->out, IRStmt_Exit(condition, Ijk_InvalICache, IRConst_U64(comes_back_to),
                                      OFFSET_amd64_RIP));
}

static Bool is_atomic(const IRSB *in, Int index) {
    while (++index < in->stmts_used && in->stmts[index]->tag != Ist_IMark)
        if (in->stmts[index]->tag == Ist_CAS)
            return True;
    return False;
}

static Bool is_system_call(const IRSB *in, Int index) {
    while (++index < in->stmts_used)
        if (in->stmts[index]->tag == Ist_IMark)
            return False;
    return in->jumpkind == Ijk_Sys_syscall;
}

void threads_at_instruction(struct code *c, const IRSB *in, Int index, Bool is_first) {
    c->is_atomic = c->may_stall = is_atomic(in, index);
    Bool must_be_earliest = c->is_atomic || is_system_call(in, index);
    if (!is_first && !must_be_earliest)
        return;
    record_end(c);
    IRExpr *limit = load(c, Ity_I64, must_be_earliest ? &sync_limit : &turn_limit);
    IRExpr *is_over = below(c, limit, load(c, Ity_I64, &instructions));
    IRDirty *dirty = with_registers(IRTemp_INVALID, end_turn, mkIRExprVec_1(IRExpr_GSPTR()));
    dirty->guard = is_over;
    addStmtToIRSB(c->out, IRStmt_Dirty(dirty));
    leave_if(c, is_over, in->stmts[index]->Ist.IMark.addr);
}

static struct writing *writing_for(Addr address) {
    return &writings[address / 4 % (sizeof writings / sizeof *writings)];
}

static void wait_for_writer(Addr address) {
    const struct writing *last = writing_for(address);
    if (last->address == address && last->time > now())
        stall_until(last->time);
}

static void note_writing(struct code *c, IRExpr *address) {
    IRExpr *scaled = binary(c, Iop_Shl64, address, IRExpr_Const(IRConst_U8(2)));
    IRExpr *offset = binary(c, Iop_And64, scaled, WIDE(sizeof writings - sizeof *writings));
    IRExpr *entry = plus(c, offset, (HWord)writings);
    IRExpr *time =
        binary(c, Iop_Add64, load(c, Ity_I64, &instructions), load(c, Ity_I64, &clock_offset));
    store(c, entry, address);
    store(c, plus(c, entry, offsetof(struct writing, time)), plus(c, time, c->instructions));
}

static ULong read_time_stamp(void) {
    return now();
}

static void read_time_stamp_and_core(VexGuestAMD64State *state) {
    state->guest_RAX = (UInt)now();
    state->guest_RDX = now() >> 32;
    state->guest_RCX = running->core;
}

/* It may return a changed statement to stand in its place. */
IRStmt *threads_at_statement(struct code *c, IRStmt *s) {
    Bool loads = s->tag == Ist_WrTmp && s->Ist.WrTmp.data->tag == Iex_Load;
    if (c->may_stall && (loads || s->tag == Ist_CAS)) {
        IRExpr *address = loads ? s->Ist.WrTmp.data->Iex.Load.addr : s->Ist.CAS.details->addr;
        call(c, NULL, wait_for_writer, mkIRExprVec_1(address));
        c->may_stall = False;
    }
    if (s->tag == Ist_Store || s->tag == Ist_CAS)
        note_writing(c, s->tag == Ist_CAS ? s->Ist.CAS.details->addr : s->Ist.Store.addr);
    const HChar *helper = s->tag == Ist_Dirty ? s->Ist.Dirty.details->cee->name : "";
    if (VG_STREQ(helper, "amd64g_dirtyhelper_RDTSC"))
        return IRStmt_Dirty(unsafeIRDirty_1_N(s->Ist.Dirty.details->tmp, 0, "threads",
                                              VG_(fnptr_to_fnentry)(read_time_stamp),
                                              mkIRExprVec_0()));
    if (VG_(strstr)(helper, "RDTSCP"))
        s->Ist.Dirty.details->cee =
            mkIRCallee(0, "threads", VG_(fnptr_to_fnentry)(read_time_stamp_and_core));
    if (VG_(strstr)(helper, "RDRAND") || VG_(strstr)(helper, "RDSEED"))
        add_to(c, notice_counter("randomness", "???"), WIDE(1));
    return s;
}

void threads_at_end(struct code *c, const IRSB *in, Addr next_instruction) {
    if (in->jumpkind != Ijk_Sys_syscall)
        return;
    IRTemp answered = newIRTemp(c->out->tyenv, Ity_I64);
    IRExpr **arguments = mkIRExprVec_2(IRExpr_GSPTR(), WORD(next_instruction));
    addStmtToIRSB(c->out, IRStmt_Dirty(with_registers(answered, answer_system_call, arguments)));
    leave_if(c, binary(c, Iop_CmpNE64, IRExpr_RdTmp(answered), WIDE(0)), next_instruction);
}
