/* pages:trials=1,zeroed=ADDRESS counts the TLB's misses by region, and tries huge pages.
 *
 * Other TLBs run beside the machine's. The first sees the accesses as they are. For the rest, the
 * trials, each large heap block or variable is moved to huge pages of its own. Nobody knows where
 * a changed program would have those, and that decides their sets, so each trial has other places.
 *
 * A block is rounded up to whole huge pages. A variable cannot be, so its end stays on small ones.
 * Only variables from `zeroed` on are tried, since those before it are mapped from a file. */
#include "analysis.h"

enum { TRIALS = 3, TLBS = 1 + TRIALS, SMALLEST_BLOCK = 256 << 10 };
enum { ACCESSES, MISSES };

/* In huge pages, for each trial: how far the first is moved up, and the gap after each object. */
static const unsigned first_offsets[TRIALS] = {0, 5, 10}, gaps[TRIALS] = {1, 0, 2};
/* No program has addresses so high. Adding it changes no set. */
#define ELSEWHERE (1ull << SIZE_SHIFT)

struct large_object {
    uint32_t region;
    uint64_t low, size;
    uint64_t moved_to[TRIALS]; /* 0 if the program has it on huge pages already */
    uint64_t misses;           /* as it is */
};

struct pages {
    const struct machine *machine;
    const struct regions *regions;
    uint64_t zeroed;
    struct tlb *tlbs[MOST_CORES][TLBS];
    unsigned cores, trials;
    struct table by_region;
    struct large_object *objects;
    size_t object_count;
    struct map object_numbers; /* plus one, by region and block */
    uint64_t next_place[TRIALS];
};

static void *start(const struct description *d, struct machine *machine, struct program *program) {
    NEW(struct pages, p);
    p->machine = machine, p->regions = &program->regions;
    p->zeroed = number_of(d, "zeroed");
    p->cores = MAX(machine->core_count, 1);
    p->trials = number_of(d, "trials") ? TRIALS : 0;
    p->by_region.width = MISSES + 1 + p->trials;
    for (unsigned core = 0; core < p->cores; core++)
        for (unsigned i = 0; i < TLBS; i++)
            p->tlbs[core][i] = tlb_new(plan_next(program->regions.plan, "tlb", NULL), NULL);
    return p;
}

static uint64_t rounded_up(uint64_t bytes) {
    return (bytes + HUGE_PAGE - 1) / HUGE_PAGE * HUGE_PAGE;
}

static bool is_all_huge(const struct tlb *tlb, uint64_t low, uint64_t length) {
    for (uint64_t page = low / HUGE_PAGE; page * HUGE_PAGE < low + length; page++)
        if (!map_find(&tlb->huge, page))
            return false;
    return true;
}

static void add_object(struct pages *p, uint32_t region, struct object found) {
    struct large_object object = {
        .region = region, .low = found.low, .size = found.high - found.low};
    uint64_t huge_bytes = found.block ? rounded_up(object.size) : object.size & -HUGE_PAGE;
    for (unsigned i = 0; i < TRIALS && !is_all_huge(p->tlbs[0][0], found.low, huge_bytes); i++) {
        if (!p->next_place[i])
            p->next_place[i] = ELSEWHERE + rounded_up(found.low) + first_offsets[i] * HUGE_PAGE;
        object.moved_to[i] = p->next_place[i];
        p->next_place[i] += rounded_up(object.size) + gaps[i] * HUGE_PAGE;
        for (unsigned core = 0; core < p->cores; core++)
            tlb_resize_pages(p->tlbs[core][1 + i], object.moved_to[i], huge_bytes, true);
    }
    PUSH(p->objects, p->object_count, object);
}

/* Valgrind loads a position-independent program with no regard for its variables' alignment. */
static struct object large_variable(const struct pages *p, struct span variable) {
    bool can_be_huge = variable.high - variable.low >= HUGE_PAGE && p->zeroed &&
                       variable.low >= p->zeroed && !p->regions->load_offset;
    return can_be_huge ? (struct object){.low = variable.low, .high = variable.high}
                       : (struct object){0};
}

static struct large_object *large_object_of(struct pages *p, const struct event *e) {
    if (e->region < FIRST_VARIABLE || !p->trials)
        return NULL;
    uint32_t number = e->region - FIRST_VARIABLE;
    bool is_variable = number < p->regions->variable_count;
    struct object found = is_variable ? large_variable(p, p->regions->variables[number])
                                      : regions_object(p->regions, e->region, e->address);
    if (found.high - found.low < SMALLEST_BLOCK || !(is_variable || found.block))
        return NULL;
    uint64_t *plus_one = map_at(&p->object_numbers, (uint64_t)e->region << 32 | found.block);
    if (!*plus_one) {
        add_object(p, e->region, found);
        *plus_one = p->object_count;
    }
    return &p->objects[*plus_one - 1];
}

static void take_access(struct pages *p, const struct event *e) {
    struct tlb **tlbs = p->tlbs[p->machine->bus ? e->core : 0];
    struct large_object *object = large_object_of(p, e);
    unsigned size = cut_size(e->size, p->machine->smallest_line);
    uint64_t *row = table_at(&p->by_region, e->region);
    bool missed = tlb_misses(tlbs[0], e->address, size);
    row[ACCESSES] += e->counted, row[MISSES] += missed & e->counted;
    if (object)
        object->misses += missed & e->counted;
    for (unsigned i = 0; i < p->trials; i++) {
        uint64_t shift = object && object->moved_to[i] ? object->moved_to[i] - object->low : 0;
        row[MISSES + 1 + i] += tlb_misses(tlbs[1 + i], e->address + shift, size) & e->counted;
    }
}

static void after_event(void *state, const struct event *e) {
    struct pages *p = state;
    if (is_data(e) && !e->unseen)
        take_access(p, e);
    for (unsigned core = 0; resizes_pages(e) && core < p->cores; core++)
        for (unsigned i = 0; i < TLBS; i++)
            tlb_take_marker(p->tlbs[core][i], e);
}

static void after_body(void *state, const struct run *run) {
    for (uint32_t i = 0; i < run->block->access_count; i++)
        take_access(state, &run->block->accesses[i]);
}

/* by_region has the accesses, and the misses of each TLB. `moved` has the objects that the trials
 * moved, as [region, size, misses as it is, whether its line has come to have too many blocks]. */
static void finish(void *state) {
    const struct pages *p = state;
    table_print("by_region", &p->by_region, MIN(p->by_region.rows, region_count(p->regions)), 0);
    json_open("moved", '[');
    for (size_t i = 0; i < p->object_count; i++) {
        const struct large_object *object = &p->objects[i];
        if (object->moved_to[0])
            JSON_ROW(object->region, object->size, object->misses,
                     !regions_object(p->regions, object->region, object->low).high);
    }
    json_close(']');
}

KIND(analysis, pages, .start = start,
     .hooks = {DATA_EVENTS | 1 << PAGES_GROW | 1 << PAGES_SHRINK, after_event,
               .after_body = after_body},
     .finish = finish, .wants_regions = true);
