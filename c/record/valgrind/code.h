/* Adding code to a translation. Valgrind hands the tool a stretch of the program in its own simple
 * language, VEX, and runs whatever the tool gives back. */
#pragma once

#include "tool.h"

#include "libvex_guest_offsets.h"

#if VG_WORDSIZE == 8
#define WORD_TYPE Ity_I64
#define WORD_OP(name) Iop_##name##64
#define BELOW Iop_CmpLT64U
#define FIRST_REGISTER OFFSET_amd64_RAX
#else
#define WORD_TYPE Ity_I32
#define WORD_OP(name) Iop_##name##32
#define BELOW Iop_CmpLT32U
#define FIRST_REGISTER OFFSET_x86_EAX
#endif

#define WORD(value) mkIRExpr_HWord((HWord)(value))
#define WIDE(value) IRExpr_Const(IRConst_U64(value))

/* Registers by the numbers that instructions give them. */
enum { AX, CX, DX, BX, SP, BP, SI, DI, R8, R9 };
#define REGISTER_OFFSET(number) (FIRST_REGISTER + (number) * VG_WORDSIZE)

struct code {
    IRSB *out;
    enum recording recording;
    IRExpr *base;         /* the cursor as last loaded */
    Int pending;          /* words written since then */
    Int words;            /* in the whole translation */
    UInt instructions;    /* not yet added to the counter */
    IRExpr *read_address; /* the last access, if a write may still merge with it */
    Int read_size;
    Bool is_atomic, may_stall;     /* the instruction, with --cores */
    ULong steps[MOST_BLOCK_WORDS]; /* the description of the block so far */
    Int step_count;
};

/* Valgrind wants every value in a temporary of its own. */
static inline IRExpr *value(struct code *c, IRExpr *expression) {
    IRTemp temporary = newIRTemp(c->out->tyenv, typeOfIRExpr(c->out->tyenv, expression));
    addStmtToIRSB(c->out, IRStmt_WrTmp(temporary, expression));
    return IRExpr_RdTmp(temporary);
}

static inline IRExpr *binary(struct code *c, IROp operation, IRExpr *one, IRExpr *other) {
    return value(c, IRExpr_Binop(operation, one, other));
}

static inline IRExpr *load(struct code *c, IRType type, const void *variable) {
    return value(c, IRExpr_Load(Iend_LE, type, WORD(variable)));
}

static inline void store(struct code *c, IRExpr *address, IRExpr *data) {
    addStmtToIRSB(c->out, IRStmt_Store(Iend_LE, address, data));
}

static inline IRExpr *plus(struct code *c, IRExpr *word, HWord offset) {
    return offset ? binary(c, WORD_OP(Add), word, WORD(offset)) : word;
}

static inline IRExpr *below(struct code *c, IRExpr *low, IRExpr *high) {
    return binary(c, BELOW, low, high);
}

static inline IRExpr *in_register(struct code *c, Int number) {
    return value(c, IRExpr_Get(REGISTER_OFFSET(number), WORD_TYPE));
}

/* At a function's first instruction. */
static inline IRExpr *argument(struct code *c, Int number) {
    static const Int registers[] = {DI, SI, DX, CX, R8, R9};
    if (VG_WORDSIZE == 8)
        return in_register(c, registers[number]);
    return value(c, IRExpr_Load(Iend_LE, WORD_TYPE, plus(c, in_register(c, SP), 4 + 4 * number)));
}

static inline void add_to(struct code *c, ULong *counter, IRExpr *amount) {
    store(c, WORD(counter), binary(c, Iop_Add64, load(c, Ity_I64, counter), amount));
}

/* record.c: code that writes the trace. */
void record_fetch(struct code *c, Addr address, Int length);
void record_access(struct code *c, enum access_kind kind, IRExpr *address, Int size);
void record_write(struct code *c, IRExpr *address, Int size);
void record_masked(struct code *c, IRExpr *enabled, enum access_kind, IRExpr *address, Int size);
void record_branch(struct code *c, IRExpr *leaves, Bool leaving_is_taken, Addr target);
void record_end(struct code *c);
/* Calls a function of the tool, if `guard` is NULL or true. It may move the cursor. */
void call(struct code *c, IRExpr *guard, void *function, IRExpr **arguments);

/* region.c */
void region_at_instruction(struct code *c, Addr address, Bool is_first);

/* threads/threads_code.c */
void threads_at_instruction(struct code *c, const IRSB *in, Int index, Bool is_first);
IRStmt *threads_at_statement(struct code *c, IRStmt *statement);
void threads_at_end(struct code *c, const IRSB *in, Addr next_instruction);

/* allocations.c */
void allocations_at_instruction(struct code *c, Addr address);
void allocations_at_return(struct code *c);

/* unmodelled.c */
void watch_unmodelled(struct code *c, Addr address, Int length);

/* openmp.c: a function's parallel regions are part of it, whichever thread runs them. */
void openmp_at_instruction(struct code *c, Addr address);

/* gate_code.c: code that tells gate.c what it needs. */
/* Returns whether it is the entry of one of the functions. */
Bool gate_at_instruction(struct code *c, Addr address);
void gate_at_statement(struct code *c, const IRSB *in, Int index, Addr instruction);
void gate_at_end(struct code *c, const IRSB *in);
