/* Adds code to each block that appends its records to the buffer, without any call. */
#include "tool.h"

#include "pub_tool_machine.h"

#if VG_WORDSIZE == 8
#define WORD_TYPE Ity_I64
#define WORD_OP(name) Iop_##name##64
#define BELOW Iop_CmpLT64U
#else
#define WORD_TYPE Ity_I32
#define WORD_OP(name) Iop_##name##32
#define BELOW Iop_CmpLT32U
#endif

#define WORD(value) mkIRExpr_HWord((HWord)(value))

struct block {
    IRSB *out;
    IRExpr *base;         /* the cursor as last loaded */
    Int pending;          /* records written since then */
    Int records;          /* records in the whole block */
    UInt instructions;    /* not yet added to the counter */
    IRExpr *read_address; /* the last record, if a write may still merge with it */
    Int read_size;
};

/* Valgrind wants every value in a temporary of its own. */
static IRExpr *value(struct block *b, IRExpr *expression) {
    IRTemp temporary = newIRTemp(b->out->tyenv, typeOfIRExpr(b->out->tyenv, expression));
    addStmtToIRSB(b->out, IRStmt_WrTmp(temporary, expression));
    return IRExpr_RdTmp(temporary);
}

static IRExpr *load(struct block *b, IRType type, const void *variable) {
    return value(b, IRExpr_Load(Iend_LE, type, WORD(variable)));
}

static IRExpr *plus(struct block *b, IRExpr *word, HWord offset) {
    return offset ? value(b, IRExpr_Binop(WORD_OP(Add), word, WORD(offset))) : word;
}

static void store(struct block *b, IRExpr *address, IRExpr *data) {
    addStmtToIRSB(b->out, IRStmt_Store(Iend_LE, address, data));
}

/* Overwrites the top of the address, which takes fewer instructions than combining the two. */
static void set_tag(struct block *b, Int index, enum record_kind kind, Int size) {
    UShort tag = kind << (KIND_SHIFT - SIZE_SHIFT) | VG_MIN(size, LARGEST_ACCESS);
    IRConst *top = VG_WORDSIZE == 8 ? IRConst_U16(tag) : IRConst_U32((UInt)tag << 16);
    store(b, plus(b, b->base, index * sizeof(record) + (VG_WORDSIZE == 8 ? 6 : 4)),
          IRExpr_Const(top));
}

static void append(struct block *b, enum record_kind kind, IRExpr *address, Int size) {
    store(b, plus(b, b->base, b->pending * sizeof(record)), address);
    set_tag(b, b->pending++, kind, size);
    b->read_address = kind == READ ? address : NULL;
    b->read_size = size;
    b->records++;
    tl_assert(b->records < MOST_BLOCK_RECORDS - 8);
}

static void append_write(struct block *b, IRExpr *address, Int size) {
    if (b->read_address && b->read_size == size && eqIRAtom(b->read_address, address))
        set_tag(b, b->pending - 1, MODIFY, size);
    else
        append(b, WRITE, address, size);
    b->read_address = NULL;
}

/* The record is always written, and the cursor passes it only if the access is enabled. */
static void append_if(struct block *b, IRExpr *guard, enum record_kind kind, IRExpr *address,
                      Int size) {
    append(b, kind, address, size);
    IRExpr *before = plus(b, b->base, (b->pending - 1) * sizeof(record));
    b->base = value(b, IRExpr_ITE(guard, plus(b, before, sizeof(record)), before));
    store(b, WORD(&cursor), b->base);
    b->pending = 0;
    b->read_address = NULL;
}

/* Due wherever the block may be left. */
static void commit(struct block *b) {
    if (b->pending) {
        b->base = plus(b, b->base, b->pending * sizeof(record));
        store(b, WORD(&cursor), b->base);
    }
    if (b->instructions) {
        IRExpr *more = IRExpr_Const(IRConst_U64(b->instructions));
        IRExpr *sum = IRExpr_Binop(Iop_Add64, load(b, Ity_I64, &instructions), more);
        store(b, WORD(&instructions), value(b, sum));
    }
    b->pending = b->instructions = 0;
    b->read_address = NULL;
}

/* Calls a function that may move the cursor. */
static void call(struct block *b, IRExpr *guard, void *function, IRExpr **arguments) {
    commit(b);
    IRDirty *dirty = unsafeIRDirty_0_N(0, "tracer", VG_(fnptr_to_fnentry)(function), arguments);
    dirty->guard = guard ? guard : dirty->guard;
    dirty->mFx = Ifx_Modify, dirty->mAddr = WORD(&cursor), dirty->mSize = sizeof cursor;
    addStmtToIRSB(b->out, IRStmt_Dirty(dirty));
    b->base = load(b, WORD_TYPE, &cursor);
}

static IRExpr *below(struct block *b, IRExpr *low, IRExpr *high) {
    return value(b, IRExpr_Binop(BELOW, low, high));
}

static IRExpr *stack_pointer(struct block *b, const VexGuestLayout *layout) {
    return value(b, IRExpr_Get(layout->offset_SP, WORD_TYPE));
}

static Int size_of(struct block *b, IRExpr *data) {
    return sizeofIRType(typeOfIRExpr(b->out->tyenv, data));
}

static void record_accesses(struct block *b, const IRStmt *s) {
    if (s->tag == Ist_WrTmp && s->Ist.WrTmp.data->tag == Iex_Load) {
        append(b, READ, s->Ist.WrTmp.data->Iex.Load.addr, size_of(b, s->Ist.WrTmp.data));
    } else if (s->tag == Ist_Store) {
        append_write(b, s->Ist.Store.addr, size_of(b, s->Ist.Store.data));
    } else if (s->tag == Ist_StoreG) {
        const IRStoreG *masked = s->Ist.StoreG.details;
        append_if(b, masked->guard, WRITE, masked->addr, size_of(b, masked->data));
    } else if (s->tag == Ist_LoadG) {
        const IRLoadG *masked = s->Ist.LoadG.details;
        IRType widened, loaded;
        typeOfIRLoadGOp(masked->cvt, &widened, &loaded);
        append_if(b, masked->guard, READ, masked->addr, sizeofIRType(loaded));
    } else if (s->tag == Ist_CAS) {
        const IRCAS *swap = s->Ist.CAS.details;
        append(b, MODIFY, swap->addr, size_of(b, swap->dataLo) * (swap->dataHi ? 2 : 1));
    } else if (s->tag == Ist_Dirty) {
        const IRDirty *helper = s->Ist.Dirty.details;
        if (helper->mFx == Ifx_Read || helper->mFx == Ifx_Modify)
            append(b, READ, helper->mAddr, helper->mSize);
        if (helper->mFx == Ifx_Write || helper->mFx == Ifx_Modify)
            append_write(b, helper->mAddr, helper->mSize);
    }
}

/* Valgrind may turn a branch round, so that leaving the block means that it was not taken. */
static void record_branch(struct block *b, const IRStmt *exit, Addr next_instruction) {
    IRJumpKind kind = exit->Ist.Exit.jk;
    if (kind != Ijk_Boring && kind != Ijk_Call && kind != Ijk_Ret)
        return;
    const IRConst *target = exit->Ist.Exit.dst;
    Bool turned = (VG_WORDSIZE == 8 ? target->Ico.U64 : target->Ico.U32) == next_instruction;
    append(b, BRANCH, value(b, IRExpr_ITE(exit->Ist.Exit.guard, WORD(!turned), WORD(turned))), 0);
}

IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                 const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                 IRType host_word) {
    if (options.guard && (in->jumpkind == Ijk_ClientReq || in->jumpkind == Ijk_NoRedir))
        guard_refuse("client request", closure->nraddr);
    struct block block = {.out = deepCopyIRSBExceptStmts(in)}, *b = &block;
    Addr next_instruction = 0;
    Int i = 0;
    for (; i < in->stmts_used && in->stmts[i]->tag != Ist_IMark; i++)
        addStmtToIRSB(b->out, in->stmts[i]);
    IRExpr *is_full = below(b, WORD(nearly_full), load(b, WORD_TYPE, &cursor));
    call(b, is_full, channel_flush, mkIRExprVec_0());

    for (; i < in->stmts_used; i++) {
        IRStmt *s = in->stmts[i];
        if (s->tag == Ist_IMark) {
            Addr address = s->Ist.IMark.addr;
            Int length = VG_MAX(s->Ist.IMark.len, 1);
            if (gate_is_entry(address))
                call(b, NULL, gate_enter, mkIRExprVec_1(stack_pointer(b, layout)));
            if (options.sites)
                site_announce(address);
            if (options.fetches)
                append(b, FETCH, WORD(address), length);
            next_instruction = address + length;
            b->instructions++;
            b->read_address = NULL;
        } else if (s->tag == Ist_Exit) {
            if (options.fetches)
                record_branch(b, s, next_instruction);
            commit(b);
        } else {
            record_accesses(b, s);
        }
        addStmtToIRSB(b->out, s);
    }

    Bool computed = in->next->tag != Iex_Const;
    if (options.fetches && computed && (in->jumpkind == Ijk_Boring || in->jumpkind == Ijk_Call))
        append(b, JUMP, in->next, 0);
    if (options.functions && (computed || in->jumpkind == Ijk_Ret)) {
        IRExpr *entry = load(b, WORD_TYPE, &entry_stack_pointer);
        call(b, below(b, entry, stack_pointer(b, layout)), gate_leave, mkIRExprVec_0());
    }
    commit(b);
    return b->out;
}
