/* locals: where each local array of trace/locals.h was, and which parameters pointed into the heap
 * blocks of each region. */
#include "analysis.h"

static void *start(const struct description *d, struct machine *machine, struct program *program) {
    return program;
}

static void finish(void *state) {
    const struct program *p = state;
    const struct locals *l = &p->regions.locals;
    json_open("places", '[');
    for (size_t i = 0; i < l->count; i++)
        if (l->all[i].first_place)
            JSON_ROW(i, l->all[i].first_place, l->all[i].has_moved);
    json_close(']');
    json_open("passed", '[');
    MAP_EACH(entry, &l->passed) {
        uint64_t key = entry->key_plus_one - 1;
        JSON_ROW(key >> 32, (uint32_t)key >> 8, key & 0xff);
    }
    json_close(']');
    json_open("code", '[');
    for (size_t site = 1; l->passed.used && site < p->site_count; site++)
        if (p->sites[site].place != p->sites[site - 1].place)
            JSON_ROW(p->sites[site].address - p->regions.load_offset, place_of(p, site).file,
                     place_of(p, site).line);
    json_close(']');
}

KIND(analysis, locals, .start = start, .finish = finish, .wants_regions = true);
