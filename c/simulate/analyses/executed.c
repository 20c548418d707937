/* executed: how often each instruction ran, as [address as linked, counted, uncounted]. */
#include "analysis.h"

struct executed {
    const struct program *program;
    struct table by_site; /* uncounted, counted */
};

static void *start(const struct description *d, struct machine *machine, struct program *program) {
    NEW(struct executed, x);
    *x = (struct executed){program, {.width = 2}};
    return x;
}

static void take(void *state, const struct event *e) {
    table_at(&((struct executed *)state)->by_site, e->site)[e->counted]++;
}

static void finish(void *state) {
    struct executed *x = state;
    const struct program *p = x->program;
    struct map counted = {0}, uncounted = {0};
    const uint64_t *times = NULL;
    table_reach(&x->by_site, p->site_count);
    for (size_t site = 0; site < p->site_count; site++) {
        times = p->sites[site].folded ? times : table_row(&x->by_site, site);
        if (times[false] || times[true]) {
            *map_at(&uncounted, p->sites[site].address) += times[false];
            *map_at(&counted, p->sites[site].address) += times[true];
        }
    }
    json_open("instructions", '[');
    MAP_EACH(entry, &counted) {
        uint64_t address = entry->key_plus_one - 1;
        JSON_ROW(address - p->regions.load_offset, entry->value, *map_at(&uncounted, address));
    }
    json_close(']');
}

KIND(analysis, executed, .start = start, .hooks = {1 << FETCH, take}, .finish = finish);
