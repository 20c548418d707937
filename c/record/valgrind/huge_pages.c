/* --huge-pages: grants the huge pages that the program asks for, and tells the simulator where they
 * lie. The rules are Linux's, with transparent huge pages set to `madvise`.
 *
 * This computer's kernel may have no huge pages. So the program gets our answer to its request and
 * not the kernel's, and does the same work everywhere. */
#include "code.h"

#include "pub_tool_rangemap.h"

/* Valgrind's own, which are not in the headers that it installs. */
extern SysRes VG_(am_mmap_anon_float_client)(SizeT length, Int rights);
extern SysRes VG_(am_munmap_client)(Bool *had_code, Addr start, SizeT length);

enum { MADV_HUGEPAGE = 14, MADV_NOHUGEPAGE = 15 };
enum { MAP_HUGETLB = 0x40000, MAP_HUGE_SHIFT = 26, MAP_HUGE_MASK = 63 };

#if VG_WORDSIZE == 8
#define CALL_MMAP __NR_mmap
#else
#define CALL_MMAP __NR_mmap2
#endif

/* Advice changes only the first two. Linux has other rules for shared memory. */
enum state { PLAIN, ADVISED, SHARED, RESERVED };

struct range {
    UWord low, last, state;
};

static RangeMap *states;

static struct range range_at(Addr address) {
    struct range found;
    VG_(lookupRangeMap)(&found.low, &found.last, &found.state, states, address);
    return found;
}

static ULong huge_floor(ULong address) {
    return address / HUGE_PAGE * HUGE_PAGE;
}

static ULong huge_ceiling(ULong address) {
    return huge_floor(address + HUGE_PAGE - 1);
}

static Bool is_huge(UWord state) {
    return state == ADVISED || state == RESERVED;
}

/* A stream of bare accesses is for a sweep that has no TLB. */
static Bool reaches_tlb(void) {
    return options.recording == RECORD_BLOCKS && !options.without_data;
}

static void note(const HChar *kind) {
    notice(kind, reaches_tlb());
}

static void announce(enum marker size, ULong low, ULong high) {
    if (low < high && reaches_tlb())
        channel_send(FRAME_MARKER, (ULong[]){size, low, high - low}, 3);
    if (low < high && size == PAGES_GROW)
        note("huge-pages");
}

static void set_state(Addr low, Addr high, enum state state) {
    struct range before = range_at(low);
    Bool is_one_range = before.last >= high - 1;
    if (low >= high || (is_one_range && before.state == state))
        return;
    VG_(bindRangeMap)(states, low, high - 1, state);
    /* Neighbours that were advised one by one have now joined, and may cover a huge page. */
    struct range joined = range_at(low);
    if (is_huge(state))
        announce(PAGES_GROW, VG_MAX(huge_ceiling(joined.low), huge_floor(low)),
                 VG_MIN(huge_floor(joined.last + 1ull), huge_ceiling(high)));
    else if (!is_one_range || is_huge(before.state))
        announce(PAGES_SHRINK, huge_floor(low), huge_ceiling(high));
}

static void answer_with(ThreadId thread, Word result) {
    VG_(set_shadow_regs_area)(thread, 0, REGISTER_OFFSET(AX), sizeof result, (UChar *)&result);
}

/* Returns what madvise is to return. */
static Word advise(Addr low, SizeT length, enum state state) {
    Addr high = VG_PGROUNDUP(low + length);
    if (state == ADVISED)
        note(VG_IS_PAGE_ALIGNED(low) ? "huge-pages-asked" : "huge-pages-unaligned");
    if (!VG_IS_PAGE_ALIGNED(low) || low + length < low || high < low)
        return -VKI_EINVAL;
    for (ULong at = low, end; at < high && at < 1ull << SIZE_SHIFT; at = end) {
        const NSegment *segment = VG_(am_find_nsegment)(at);
        struct range range = range_at(at);
        end = segment ? VG_MIN(segment->end, range.last) + 1ull : huge_ceiling(at + 1);
        if (segment && segment->kind == SkAnonC && range.state <= ADVISED)
            set_state(at, VG_MIN(end, high), state);
    }
    return VG_(am_is_valid_for_client)(low, high - low, VKI_PROT_NONE) ? 0 : -VKI_ENOMEM;
}

static void unmap(Addr low, Addr high) {
    if (low < high)
        VG_(am_munmap_client)(&(Bool){False}, low, high - low);
}

/* Ordinary memory stands in for MAP_HUGETLB's. Returns what mmap is to return. */
static Word reserve(SizeT length, Int rights, SysRes from_kernel) {
    ULong size = huge_ceiling(length);
    if (!sr_isError(from_kernel))
        unmap(sr_Res(from_kernel), sr_Res(from_kernel) + size);
    if (size < length || size >= (SizeT)-HUGE_PAGE)
        return -VKI_ENOMEM;
    SysRes mapped = VG_(am_mmap_anon_float_client)(size + HUGE_PAGE, rights);
    if (sr_isError(mapped))
        return -VKI_ENOMEM;
    Addr start = huge_ceiling(sr_Res(mapped));
    unmap(sr_Res(mapped), start);
    unmap(start + size, sr_Res(mapped) + size + HUGE_PAGE);
    set_state(start, start + size, RESERVED);
    return start;
}

static Bool can_reserve(UWord length, UWord flags) {
    UWord page_shift = flags >> MAP_HUGE_SHIFT & MAP_HUGE_MASK;
    UWord form = flags & (VKI_MAP_SHARED | VKI_MAP_PRIVATE | VKI_MAP_ANONYMOUS | VKI_MAP_FIXED);
    return length && form == (VKI_MAP_PRIVATE | VKI_MAP_ANONYMOUS) &&
           (page_shift == 0 || page_shift == HUGE_PAGE_SHIFT);
}

static void after_mmap(ThreadId thread, const UWord *arguments, SysRes result) {
    UWord length = arguments[1], rights = arguments[2], flags = arguments[3];
    if (flags & MAP_HUGETLB && can_reserve(length, flags))
        return answer_with(thread, reserve(length, rights, result));
    if (flags & MAP_HUGETLB)
        note("huge-pages-unmodelled");
    if (sr_isError(result))
        return;
    Bool is_shared = flags & VKI_MAP_SHARED && flags & VKI_MAP_ANONYMOUS;
    if (is_shared)
        note("shared-memory");
    set_state(sr_Res(result), VG_PGROUNDUP(sr_Res(result) + length), is_shared ? SHARED : PLAIN);
}

/* Advice goes with its memory, and grows with it. */
static void after_mremap(Addr from, SizeT old_length, Addr to, SizeT length) {
    enum state state = range_at(from).state;
    set_state(from == to ? VG_PGROUNDUP(to + length) : from, VG_PGROUNDUP(from + old_length),
              PLAIN);
    set_state(to, VG_PGROUNDUP(to + length), state);
}

static void after_brk(Addr end) {
    static Addr old_end;
    set_state(VG_PGROUNDUP(end), VG_PGROUNDUP(old_end), PLAIN);
    old_end = end;
}

void huge_pages_after_call(ThreadId thread, UInt number, const UWord *arguments, SysRes result) {
    if (!states)
        states = VG_(newRangeMap)(VG_(malloc), "huge pages", VG_(free), PLAIN);
    if (number == __NR_madvise && (Int)arguments[2] == MADV_HUGEPAGE)
        answer_with(thread, advise(arguments[0], arguments[1], ADVISED));
    else if (number == __NR_madvise && (Int)arguments[2] == MADV_NOHUGEPAGE)
        answer_with(thread, advise(arguments[0], arguments[1], PLAIN));
    else if (number == CALL_MMAP)
        after_mmap(thread, arguments, result);
    else if (number == __NR_munmap && !sr_isError(result))
        set_state(arguments[0], VG_PGROUNDUP(arguments[0] + arguments[1]), PLAIN);
    else if (number == __NR_mremap && !sr_isError(result))
        after_mremap(arguments[0], arguments[1], sr_Res(result), arguments[2]);
    else if (number == __NR_brk && !sr_isError(result))
        after_brk(sr_Res(result));
}
