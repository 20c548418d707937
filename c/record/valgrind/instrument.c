/* Goes through a translation and finds its fetches, accesses and branches, as cachegrind does. */
#include "code.h"
#include "locals.h"

static Int size_of(struct code *c, IRExpr *data) {
    return sizeofIRType(typeOfIRExpr(c->out->tyenv, data));
}

static void find_accesses(struct code *c, const IRStmt *s) {
    if (s->tag == Ist_WrTmp && s->Ist.WrTmp.data->tag == Iex_Load) {
        record_access(c, READ, s->Ist.WrTmp.data->Iex.Load.addr, size_of(c, s->Ist.WrTmp.data));
    } else if (s->tag == Ist_Store) {
        record_write(c, s->Ist.Store.addr, size_of(c, s->Ist.Store.data));
    } else if (s->tag == Ist_StoreG) {
        const IRStoreG *masked = s->Ist.StoreG.details;
        record_masked(c, masked->guard, WRITE, masked->addr, size_of(c, masked->data));
    } else if (s->tag == Ist_LoadG) {
        const IRLoadG *masked = s->Ist.LoadG.details;
        IRType widened, loaded;
        typeOfIRLoadGOp(masked->cvt, &widened, &loaded);
        record_masked(c, masked->guard, READ, masked->addr, sizeofIRType(loaded));
    } else if (s->tag == Ist_CAS) {
        const IRCAS *swap = s->Ist.CAS.details;
        record_access(c, MODIFY, swap->addr, size_of(c, swap->dataLo) * (swap->dataHi ? 2 : 1));
    } else if (s->tag == Ist_Dirty) {
        const IRDirty *helper = s->Ist.Dirty.details;
        if (helper->mFx == Ifx_Read || helper->mFx == Ifx_Modify)
            record_access(c, READ, helper->mAddr, helper->mSize);
        if (helper->mFx == Ifx_Write || helper->mFx == Ifx_Modify)
            record_write(c, helper->mAddr, helper->mSize);
    }
}

static Addr address_in(const IRConst *constant) {
    return VG_WORDSIZE == 8 ? constant->Ico.U64 : constant->Ico.U32;
}

/* Where the program goes if it does not leave at this statement. */
static Addr continuation(const IRSB *in, Int index) {
    while (++index < in->stmts_used)
        if (in->stmts[index]->tag == Ist_IMark)
            return in->stmts[index]->Ist.IMark.addr;
    return in->next->tag == Iex_Const ? address_in(in->next->Iex.Const.con) : 0;
}

/* Valgrind may turn a branch round, so that leaving means that it was not taken. */
static Bool find_branch(struct code *c, const IRSB *in, Int index, Addr next_instruction) {
    const IRStmt *exit = in->stmts[index];
    IRJumpKind kind = exit->Ist.Exit.jk;
    if (kind != Ijk_Boring && kind != Ijk_Call && kind != Ijk_Ret)
        return False;
    Addr leaves_to = address_in(exit->Ist.Exit.dst);
    Bool turned = leaves_to == next_instruction;
    record_branch(c, exit->Ist.Exit.guard, !turned, turned ? continuation(in, index) : leaves_to);
    return True;
}

static void find_transfer(struct code *c, const IRSB *in, Bool may_be_goto) {
    Bool is_fixed = in->next->tag == Iex_Const;
    if (in->jumpkind == Ijk_Call)
        record_access(c, is_fixed ? CALL : INDIRECT_CALL, in->next, 0);
    else if (in->jumpkind == Ijk_Ret)
        record_access(c, RETURN, in->next, 0);
    else if (in->jumpkind == Ijk_Boring && is_fixed && may_be_goto)
        record_access(c, GOTO, in->next, 0);
}

IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                 const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                 IRType host_word) {
    if (options.guard && (in->jumpkind == Ijk_ClientReq || in->jumpkind == Ijk_NoRedir))
        refuse("client request", closure->nraddr);
    libraries_meet(closure->nraddr);
    static struct code code; /* too large for Valgrind's stack */
    struct code *c = &code;
    c->out = deepCopyIRSBExceptStmts(in);
    c->words = 0;
    c->recording = region_recording(in->jumpkind == Ijk_ClientReq);

    Addr instruction = 0, next_instruction = 0;
    Bool has_branched = True; /* the instruction so far; there is none before the first */
    Int i = 0;
    for (; i < in->stmts_used && in->stmts[i]->tag != Ist_IMark; i++)
        addStmtToIRSB(c->out, in->stmts[i]);
    c->base = load(c, WORD_TYPE, &cursor);
    if (c->recording != RECORD_NOTHING)
        call(c, below(c, WORD(nearly_full), c->base), channel_flush, mkIRExprVec_0());

    for (; i < in->stmts_used; i++) {
        IRStmt *s = in->stmts[i];
        if (s->tag == Ist_IMark) {
            /* Valgrind unrolls short loops, so that a jump may lie within a translation. */
            if (options.transfers && !has_branched && s->Ist.IMark.addr != next_instruction)
                record_access(c, GOTO, WORD(s->Ist.IMark.addr), 0);
            has_branched = False;
            Bool is_first = instruction == 0;
            if (SCHEDULES)
                threads_at_instruction(c, in, i, is_first);
            region_at_instruction(c, s->Ist.IMark.addr, is_first);
            instruction = s->Ist.IMark.addr;
            next_instruction = instruction + VG_MAX(s->Ist.IMark.len, 1);
            locals_at_instruction(c, in, i, is_first);
            if (options.allocations)
                allocations_at_instruction(c, instruction);
            record_fetch(c, instruction, next_instruction - instruction);
            watch_unmodelled(c, instruction, s->Ist.IMark.len);
        } else if (s->tag == Ist_Exit) {
            has_branched |= find_branch(c, in, i, next_instruction);
            record_end(c);
        } else {
            s = SCHEDULES ? threads_at_statement(c, s) : s;
            find_accesses(c, s);
            gate_at_statement(c, in, i, instruction);
        }
        addStmtToIRSB(c->out, s);
    }

    if (in->next->tag != Iex_Const && (in->jumpkind == Ijk_Boring || in->jumpkind == Ijk_Call))
        record_access(c, JUMP, in->next, 0);
    if (options.transfers)
        find_transfer(c, in, !has_branched && continuation(in, in->stmts_used) != next_instruction);
    if (options.calls &&
        (in->jumpkind == Ijk_Call || in->next->tag != Iex_Const || in->jumpkind == Ijk_Ret))
        record_access(c, in->jumpkind == Ijk_Call ? STACK_AFTER_CALL : STACK_AFTER_JUMP,
                      in_register(c, SP), 0);
    if (options.allocations && in->jumpkind == Ijk_Ret)
        allocations_at_return(c);
    gate_at_end(c, in);
    record_end(c);
    if (SCHEDULES)
        threads_at_end(c, in, next_instruction);
    return c->out;
}
