/* costs: every counter, in total and for each line of each function. */
#include "analysis.h"

struct costs {
    const struct program *program;
    struct ledger *ledger;
};

static void *start(const struct description *d, struct machine *machine, struct program *program) {
    NEW(struct costs, c);
    *c = (struct costs){program, &machine->ledger};
    c->ledger->site_mask = UINT32_MAX;
    return c;
}

/* A fetch that stands for several instructions has counted them all at the first. */
static void share_fetches_out(struct costs *c) {
    const struct program *p = c->program;
    for (size_t first = 0, end = 1; first < p->site_count; first = end++) {
        while (end < p->site_count && p->sites[end].folded)
            end++;
        uint64_t times = ledger_row(c->ledger, first, true)[FETCHES] / (end - first);
        for (size_t site = first; site < end; site++)
            ledger_row(c->ledger, site, true)[FETCHES] = times;
    }
}

/* Returns a row for each different place, and those places. */
static struct place *add_up_by_place(struct costs *c, struct table *by_place, size_t *count) {
    const struct program *p = c->program;
    struct place *places = NULL;
    struct map functions = {0}, rows = {0};
    for (size_t site = 0; site < p->site_count; site++) {
        uint64_t *counts = ledger_row(c->ledger, site, true), any = 0;
        for (counter column = FETCHES; column < by_place->width; column++)
            any |= counts[column];
        if (!any)
            continue;
        struct place place = place_of(p, site);
        uint64_t *function = map_at(&functions, (uint64_t)place.file << 32 | place.function);
        *function = *function ? *function : functions.used;
        uint64_t *row_plus_one = map_at(&rows, *function << 32 | place.line);
        if (*row_plus_one == 0) {
            PUSH(places, *count, place);
            table_reach(by_place, *row_plus_one = *count);
        }
        for (counter column = FETCHES; column < by_place->width; column++)
            table_row(by_place, *row_plus_one - 1)[column] += counts[column];
    }
    return places;
}

static void finish(void *state) {
    struct costs *c = state;
    share_fetches_out(c);
    struct table by_place = {.width = c->ledger->names.count};
    size_t count = 0, counters = by_place.width - FETCHES;
    const struct place *places = add_up_by_place(c, &by_place, &count);
    json_texts("counters", c->ledger->names.text + FETCHES, counters);
    json_texts("names", c->program->names.text, c->program->names.count);
    json_open("places", '[');
    for (size_t row = 0; row < count; row++)
        JSON_ROW(places[row].file, places[row].function, places[row].line);
    json_close(']');
    table_print("counts", &by_place, count, FETCHES);
}

KIND(analysis, costs, .start = start, .finish = finish);
