#include "source.h"

struct program *program_new(struct plan plan) {
    NEW(struct program, p);
    regions_init(&p->regions, plan);
    uint32_t unknown = name_number(&p->names, "???");
    PUSH(p->places, p->place_count, (struct place){unknown, unknown, 0});
    PUSH(p->sites, p->site_count, (struct site){0});
    return p;
}
