/* Names each heap block by the first line of the user's own code that allocated it. It only watches
 * the allocator's calls and returns, so no address and no count changes.
 *
 * For the first block of each name, the log says where the calls returned to, as linked, so that
 * the runner can find the pointer that took it: "tracer: block ALLOCATOR ADDRESS SIZE RETURN,...
 * NAME". Notices by the blocks' name give their "alignment" if one was asked for, whether they
 * were "mapped" with mmap, and where the pointer to the first of several is "held". */
#include "code.h"

#include "pub_tool_aspacemgr.h"
#include "pub_tool_oset.h"

enum { NONE = -1, DEEPEST = 30, NESTED_WITHIN = 1 << 14, KNOWN_CALLERS = 4096, MOST_RETURNS = 12 };
/* How many bytes are searched for a pointer to a block. */
enum { SEARCHED_OF_GLOBALS = 1 << 22, SEARCHED_OF_A_BLOCK = 256 };

/* By the numbers of their arguments. `new` and strdup call these. */
static const struct allocator {
    const HChar *name;
    Int size, count, alignment;
    Bool returns_through_first, maps;
} allocators[] = {
    {"malloc", 0, NONE, NONE, False, False},     {"calloc", 1, 0, NONE, False, False},
    {"realloc", 1, NONE, NONE, False, False},    {"memalign", 1, NONE, 0, False, False},
    {"aligned_alloc", 1, NONE, 0, False, False}, {"posix_memalign", 2, NONE, 1, True, False},
    {"valloc", 0, NONE, NONE, False, False},     {"mmap", 1, NONE, NONE, False, True},
    {"mmap64", 1, NONE, NONE, False, True},
};

/* The calls that have not returned: one a thread, at most. */
static struct open_call {
    Addr stack_pointer, result_at, caller;
    ULong size;
    const HChar *allocator;
    HChar name[LONGEST_DATA_NAME];
    HChar returns[MOST_RETURNS * sizeof "ffffffffffffffff,"]; /* empty unless it is to be logged */
} open_calls[MOST_THREADS];
static HWord open_count;

struct first_block {
    HChar name[LONGEST_DATA_NAME]; /* first, so that a block compares as its name does */
    Addr start, caller;
    ULong size;
    Bool has_second;
};
static OSet *first_blocks;

struct site {
    Addr address;
    HChar name[LONGEST_DATA_NAME / 2 - 8]; /* empty if it is not in the user's code */
    Bool is_in_allocator;                  /* one of the user's own, such as xmalloc */
};

static Bool is_in_new(Addr address) {
    return VG_STREQN(sizeof "operator new" - 1, function_at(address), "operator new");
}

/* A compiler that is installed apart from the system may bring libraries that have source lines. */
static Bool is_compilers_own(Addr address) {
    const HChar *object = "";
    VG_(get_objname)(VG_(current_DiEpoch)(), address, &object);
    return VG_(strstr)(object, "/libstdc++.so") || VG_(strstr)(object, "/libgomp.so") ||
           is_in_new(address);
}

static const struct site *site_at(Addr address) {
    static struct site known[KNOWN_CALLERS];
    struct site *site = &known[address % KNOWN_CALLERS];
    if (site->address != address) {
        users_line_at(site->address = address, site->name, sizeof site->name);
        if (*site->name && is_compilers_own(address))
            *site->name = '\0';
        const HChar *function = function_at(address), *word = VG_(strstr)(function, "lloc");
        word = word ? word : VG_(strstr)(function, "LLOC");
        site->is_in_allocator = word && word < function + VG_(strcspn)(function, "<(");
    }
    return site;
}

/* An allocator of the user's own would give all blocks one name, so its caller is added. */
static Bool name_within(UInt depth, HChar *name) {
    Addr callers[DEEPEST];
    UInt count = VG_(get_StackTrace)(VG_(get_running_tid)(), callers, depth, NULL, NULL, 0);
    *name = '\0';
    for (UInt i = 1; i < count; i++) {
        const struct site *site = site_at(callers[i]);
        if (*site->name && (!*name || !site->is_in_allocator))
            VG_(strcat)(VG_(strcat)(name, *name ? " from " : ""), site->name);
        if (*site->name && !site->is_in_allocator)
            return True;
    }
    return False;
}

static Word compare_names(const void *one, const void *other) {
    return VG_(strcmp)(one, other);
}

static struct first_block *first_block_of(const HChar *name) {
    if (!first_blocks)
        first_blocks =
            VG_(OSetGen_Create)(0, compare_names, VG_(malloc), "first blocks", VG_(free));
    struct first_block *found = VG_(OSetGen_Lookup)(first_blocks, name);
    if (!found) {
        found = VG_(OSetGen_AllocNode)(first_blocks, sizeof *found);
        *found = (struct first_block){0};
        VG_(strcpy)(found->name, name);
        VG_(OSetGen_Insert)(first_blocks, found);
    }
    return found;
}

/* The address of the first word that holds `pointer`, or 0. */
static Addr holder_within(Addr start, SizeT size, Addr pointer) {
    if (!size || !VG_(am_is_valid_for_client)(start, size, VKI_PROT_READ))
        return 0;
    for (Addr at = VG_ROUNDUP(start, VG_WORDSIZE); at + VG_WORDSIZE <= start + size;
         at += VG_WORDSIZE)
        if (*(const Addr *)at == pointer)
            return at;
    return 0;
}

/* After `rows[k] = malloc(size)`, no instruction names the variable that took the block. But when
 * the second block is made, `rows[0]` holds the first. `rows` may be a global, or a heap block. */
static void note_holder(const struct first_block *first) {
    const DebugInfo *program =
        VG_(find_DebugInfo)(VG_(current_DiEpoch)(), told_by_linux(ENTRY_POINT));
    Addr at = program
                  ? holder_within(VG_(DebugInfo_get_bss_avma)(program),
                                  VG_MIN(VG_(DebugInfo_get_bss_size)(program), SEARCHED_OF_GLOBALS),
                                  first->start)
                  : 0;
    if (at)
        *notice_counter("held-in-global", first->name) = at - VG_(DebugInfo_get_text_bias)(program);
    VG_(OSetGen_ResetIter)(first_blocks);
    for (const struct first_block *other; !at && (other = VG_(OSetGen_Next)(first_blocks));)
        if ((at = holder_within(other->start, VG_MIN(other->size, SEARCHED_OF_A_BLOCK),
                                first->start)))
            *notice_counter("held-in-block", first->name) = at;
}

/* Once another call has had the first block's place, its type says nothing of what is there. */
static void note_block(const struct open_call *call, Addr start) {
    struct first_block *first = first_block_of(call->name);
    if (*call->returns && !first->start) {
        first->start = start, first->size = call->size, first->caller = call->caller;
        VG_(umsg)("tracer: block %s %lu %llu %s %s\n", call->allocator, start, call->size,
                  call->returns, call->name);
    } else if (first->start && !first->has_second) {
        first->has_second = True;
        note_holder(first);
    }
    Bool overlaps = start < first->start + first->size && first->start < start + call->size;
    if (overlaps &&
        (start != first->start || call->size != first->size || call->caller != first->caller))
        *notice_counter("replaced", call->name) += 1;
}

/* `new` hands malloc's block on as it is. Other code outside the program might not. */
static void note_returns(struct open_call *call) {
    DiEpoch now = VG_(current_DiEpoch)();
    const DebugInfo *program = VG_(find_DebugInfo)(now, told_by_linux(ENTRY_POINT));
    Addr callers[MOST_RETURNS];
    UInt count = VG_(get_StackTrace)(VG_(get_running_tid)(), callers, MOST_RETURNS, NULL, NULL, 0);
    HChar *end = call->returns + VG_(sprintf)(call->returns, ",");
    for (UInt i = 1; i < count && program && !call->result_at; i++) {
        if (is_in_new(callers[i]))
            call->allocator = "new";
        else if (VG_(find_DebugInfo)(now, callers[i]) == program)
            end +=
                VG_(sprintf)(end, "%lx,", callers[i] + 1 - VG_(DebugInfo_get_text_bias)(program));
        else
            break;
    }
}

/* `option` is mmap's flags, or else the alignment that is asked for, or 0. */
static void on_call(Addr stack_pointer, UWord size, UWord count, Addr result_at, UWord option,
                    const struct allocator *allocator) {
    for (UInt i = 0; i < open_count; i++)
        if (open_calls[i].stack_pointer - stack_pointer < NESTED_WITHIN)
            return;
    if (open_count == MOST_THREADS || (allocator->maps && !(option & VKI_MAP_ANONYMOUS)))
        return;
    struct open_call *call = &open_calls[open_count++];
    call->stack_pointer = stack_pointer, call->result_at = result_at,
    call->size = (ULong)size * count;
    /* Unwinding is slow, and the caller itself is usually the answer. */
    if (!name_within(2, call->name))
        name_within(DEEPEST, call->name);
    call->caller = *(Addr *)stack_pointer;
    call->allocator = allocator->name, *call->returns = '\0';
    if (!*call->name || first_block_of(call->name)->start)
        return;
    note_returns(call);
    if (allocator->maps)
        *notice_counter("mapped", call->name) = 1;
    else if (option || VG_STREQ(allocator->name, "valloc"))
        *notice_counter("alignment", call->name) = option ? option : VKI_PAGE_SIZE;
}

static void on_return(Addr stack_pointer, Addr result) {
    for (struct open_call *call = open_calls; call < open_calls + open_count; call++) {
        if (call->stack_pointer + VG_WORDSIZE != stack_pointer)
            continue;
        if (call->result_at)
            result = (UInt)result == 0 ? *(Addr *)call->result_at : 0;
        Bool has_block = result != 0 && result != (Addr)-1;
        if (has_block)
            mappings_announce(*call->name ? MAPPED_BLOCK : MAPPED_NOTHING, result, call->size,
                              call->name);
        if (has_block && *call->name)
            note_block(call, result);
        if (call != &open_calls[--open_count])
            *call = open_calls[open_count];
        return;
    }
}

void allocations_at_instruction(struct code *c, Addr address) {
    const HChar *name;
    if (!VG_(get_fnname_if_entry)(VG_(current_DiEpoch)(), address, &name))
        return;
    for (UInt i = 0; i < sizeof allocators / sizeof *allocators; i++) {
        const struct allocator *a = &allocators[i];
        SizeT length = VG_(strlen)(a->name);
        if (VG_(strncmp)(name, a->name, length) != 0 || (name[length] && name[length] != '@'))
            continue;
        Int option = a->maps ? 3 : a->alignment;
        IRExpr **arguments = mkIRExprVec_6(in_register(c, SP), argument(c, a->size),
                                           a->count == NONE ? WORD(1) : argument(c, a->count),
                                           a->returns_through_first ? argument(c, 0) : WORD(0),
                                           option == NONE ? WORD(0) : argument(c, option), WORD(a));
        return call(c, NULL, on_call, arguments);
    }
}

void allocations_at_return(struct code *c) {
    IRExpr *any_is_open = below(c, WORD(0), load(c, WORD_TYPE, &open_count));
    call(c, any_is_open, on_return, mkIRExprVec_2(in_register(c, SP), in_register(c, AX)));
}
