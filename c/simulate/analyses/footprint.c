/* footprint: which bytes of each region the counted code touched, for an assignment's rules, as
 * [region, distinct bytes, bytes written, lowest address as linked]. */
#include "analysis.h"

enum { BYTES, WRITTEN, LOWEST, COLUMNS };

struct footprint {
    struct regions *regions;
    struct map touched; /* a bit for each byte, by address / 64 */
    struct table by_region;
};

static void *start(const struct description *d, struct machine *machine, struct program *program) {
    NEW(struct footprint, f);
    *f = (struct footprint){.regions = &program->regions, .by_region.width = COLUMNS};
    return f;
}

/* The bytes lie in one region, and within one word of `touched`. */
static void add(struct footprint *f, uint64_t address, unsigned size, uint32_t region,
                bool writes) {
    uint64_t *row = table_at(&f->by_region, region), *touched = map_at(&f->touched, address / 64);
    uint64_t bits = (UINT64_MAX >> (64 - size)) << address % 64;
    row[LOWEST] = row[BYTES] ? MIN(row[LOWEST], address) : address;
    if (bits & ~*touched)
        row[BYTES] += __builtin_popcountll(bits & ~*touched);
    row[WRITTEN] += writes ? size : 0;
    *touched |= bits;
}

static void take(void *state, const struct event *e) {
    struct footprint *f = state;
    uint64_t last = e->address + e->size - 1;
    if (!e->counted)
        return;
    if (last / 64 == e->address / 64 && region_of(f->regions, FOR_MACHINE, last) == e->region)
        return add(f, e->address, e->size, e->region, e->kind != READ);
    for (uint64_t address = e->address; address - e->address < e->size; address++)
        add(f, address, 1, region_of(f->regions, FOR_MACHINE, address), e->kind != READ);
}

static void finish(void *state) {
    const struct footprint *f = state;
    json_open("regions", '[');
    for (size_t region = 0; region < f->by_region.rows; region++) {
        const uint64_t *row = table_row(&f->by_region, region);
        if (row[BYTES])
            JSON_ROW(region, row[BYTES], row[WRITTEN], row[LOWEST] - f->regions->load_offset);
    }
    json_close(']');
}

KIND(analysis, footprint, .start = start, .hooks = {DATA_EVENTS, take}, .finish = finish,
     .wants_regions = true);
