/* Generates the calls by which gate.c follows the chosen function. */
#include "code.h"

static void refuse_stray_code(void) {
    refuse("stray code", 0);
}

Bool gate_at_instruction(struct code *c, Addr address) {
    Int found = 0;
    while (found < options.functions && options.function[found] != address)
        found++;
    enum entry entry = found < options.uncounted_functions                ? NEVER_COUNTED
                       : found < options.functions - options.constructors ? MAY_BE_SKIPPED
                                                                          : ALWAYS_COUNTED;
    if (found < options.functions)
        call(c, NULL, gate_enter, mkIRExprVec_2(in_register(c, SP), WORD(entry)));
    if (options.gated && (!options.guard || SCHEDULES))
        openmp_at_instruction(c, address);
    if (c->step_count == 0 && address >= options.graded_low && address < options.graded_high)
        call(c, below(c, load(c, WORD_TYPE, &in_a_call), WORD(1)), refuse_stray_code,
             mkIRExprVec_0());
    return found < options.functions;
}

/* Whether a value is the stack or the frame pointer, or arithmetic on one: push, leave, alloca.
 * `index` is the statement that uses it. */
static Bool stays_on_the_stack(const IRSB *in, Int index, const IRExpr *e) {
    if (e->tag == Iex_Get)
        return e->Iex.Get.offset == REGISTER_OFFSET(SP) || e->Iex.Get.offset == REGISTER_OFFSET(BP);
    if (e->tag == Iex_Binop)
        return stays_on_the_stack(in, index, e->Iex.Binop.arg1);
    while (e->tag == Iex_RdTmp && --index >= 0) {
        const IRStmt *s = in->stmts[index];
        if (s->tag == Ist_WrTmp && s->Ist.WrTmp.tmp == e->Iex.RdTmp.tmp)
            return stays_on_the_stack(in, index, s->Ist.WrTmp.data);
        /* It was the stack pointer a moment ago. */
        if (s->tag == Ist_Put && s->Ist.Put.offset == REGISTER_OFFSET(SP) &&
            eqIRAtom(s->Ist.Put.data, e))
            return True;
    }
    return False;
}

/* Graded code gets no way to pause the counting, so under the guard there is one stack. */
void gate_at_statement(struct code *c, const IRSB *in, Int index, Addr instruction) {
    const IRStmt *s = in->stmts[index];
    if (!options.gated || options.guard || s->tag != Ist_Put ||
        s->Ist.Put.offset != REGISTER_OFFSET(SP) || stays_on_the_stack(in, index, s->Ist.Put.data))
        return;
    IRExpr *is_swapcontext = WORD(VG_(strstr)(function_at(instruction), "swapcontext") != NULL);
    call(c, NULL, gate_change_stack,
         mkIRExprVec_3(in_register(c, SP), s->Ist.Put.data, is_swapcontext));
}

void gate_at_end(struct code *c, const IRSB *in) {
    /* With nothing else to wait for, the first call would have woken the tool. */
    if (c->recording == RECORD_NOTHING && options.recording != RECORD_NOTHING && !options.skip &&
        !options.markers)
        return;
    if (!options.gated || (in->next->tag == Iex_Const && in->jumpkind != Ijk_Ret))
        return;
    IRExpr *stack_pointer = in_register(c, SP);
    IRExpr *is_above = below(c, load(c, WORD_TYPE, &leaving_above), stack_pointer);
    call(c, is_above, gate_leave, mkIRExprVec_1(stack_pointer));
}
