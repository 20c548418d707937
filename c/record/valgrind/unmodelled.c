/* Finds the instructions that Valgrind runs unlike any processor, by their bytes:
 *
 * - `rep movs` and its kin become a loop that moves one element at a time;
 * - a prefetch does nothing, and `clflush` touches no cache;
 * - a non-temporal store, which passes the caches by, becomes an ordinary one.
 *
 * Each is counted for the log. A prefetch or a flush also goes into the trace, and as Valgrind has
 * dropped its address, that is worked out here. */
#include "code.h"

#include "libvex_guest_amd64.h"

struct instruction {
    const UChar *opcode, *end;
    UChar rex;
    Bool repeats, in_fs, odd_address;
};

static struct instruction skip_prefixes(const UChar *at, Int length) {
    struct instruction found = {.end = at + length};
    for (; at < found.end; at++) {
        if (*at == 0xf2 || *at == 0xf3)
            found.repeats = True;
        else if (*at == 0x64 && VG_WORDSIZE == 8)
            found.in_fs = True;
        else if (*at == 0x64 || *at == 0x65 || *at == 0x67)
            found.odd_address = True;
        else if (VG_WORDSIZE == 8 && *at >> 4 == 4)
            found.rex = *at;
        else if (*at != 0x66 && *at != 0xf0 && (*at & 0xe7) != 0x26)
            break;
    }
    found.opcode = at;
    return found;
}

/* base + scale * index + displacement, from the ModRM byte and those after it. */
static IRExpr *operand_address(struct code *c, struct instruction in, const UChar *at) {
    UInt mode = *at >> 6, base = *at++ & 7;
    Bool has_index = base == SP;
    IRExpr *address = WORD(0);
    if (has_index) {
        UInt scale = *at >> 6, index = (*at >> 3 & 7) | (in.rex & 2) << 2;
        base = *at++ & 7;
        IRExpr *shift = IRExpr_Const(IRConst_U8(scale));
        if (index != SP)
            address = binary(c, WORD_OP(Shl), in_register(c, index), shift);
    }
    if (mode != 0 || base != BP)
        address = binary(c, WORD_OP(Add), address, in_register(c, base | (in.rex & 1) << 3));
    else if (VG_WORDSIZE == 8 && !has_index)
        address = WORD(in.end);
    if (in.in_fs)
        address =
            binary(c, WORD_OP(Add), address,
                   value(c, IRExpr_Get(offsetof(VexGuestAMD64State, guest_FS_CONST), Ity_I64)));
    Int displacement = mode == 1 ? (Char)*at : 0;
    if (mode == 2 || (mode == 0 && base == BP))
        VG_(memcpy)(&displacement, at, sizeof displacement);
    return plus(c, address, (Word)displacement);
}

static Bool is_string(UChar opcode) {
    return (opcode >= 0xa4 && opcode <= 0xa7) || (opcode >= 0xaa && opcode <= 0xaf);
}

/* The byte that follows 0F, or a VEX prefix that stands for 0F; NULL if there is none. */
static const UChar *second_opcode(struct instruction in) {
    const UChar *at = in.opcode;
    Int left = in.end - at;
    if (left >= 3 && at[0] == 0x0f)
        return at + 1;
    if (VG_WORDSIZE == 8 && left >= 4 && at[0] == 0xc5)
        return at + 2;
    return VG_WORDSIZE == 8 && left >= 5 && at[0] == 0xc4 && (at[1] & 31) == 1 ? at + 3 : NULL;
}

static void count(struct code *c, const HChar *kind, Addr address) {
    add_to(c, notice_counter(kind, function_at(address)), load(c, Ity_I64, &counting));
}

void watch_unmodelled(struct code *c, Addr address, Int length) {
    struct instruction in = skip_prefixes((const UChar *)address, length);
    if (in.opcode < in.end && in.repeats && is_string(*in.opcode))
        count(c, "rep", address);
    const UChar *opcode = second_opcode(in);
    if (!opcode || opcode[1] >> 6 == 3)
        return;
    UInt variant = opcode[1] >> 3 & 7;
    Bool is_plain = *in.opcode == 0x0f;
    Bool prefetches = is_plain && (*opcode == 0x0d || (*opcode == 0x18 && variant < 4));
    Bool flushes = is_plain && *opcode == 0xae && variant == 7;
    if (*opcode == 0x2b || *opcode == 0xe7 || (is_plain && *opcode == 0xc3))
        count(c, "non-temporal", address);
    if (!prefetches && !flushes)
        return;
    count(c, prefetches ? "prefetch" : "flush", address);
    if (c->recording == RECORD_BLOCKS && !in.odd_address)
        record_access(c, prefetches ? PREFETCH : FLUSH, operand_address(c, in, opcode + 1), 1);
}
