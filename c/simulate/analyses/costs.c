/* costs: every counter, in total and for each line of each function. */
#include "analysis.h"

struct costs {
    const struct program *program;
    const struct ledger *ledger;
    struct table by_site;
};

static void *start(const struct description *d, struct machine *machine, struct program *program) {
    NEW(struct costs, c);
    *c = (struct costs){.program = program, .ledger = &machine->ledger};
    return c;
}

/* Not at the start, when other analyses may still register counters. */
static void reach_every_site(struct costs *c) {
    c->by_site.width = c->ledger->names.count;
    table_reach(&c->by_site, c->program->site_count);
}

static void take(void *state, struct batch batch) {
    struct costs *c = state;
    reach_every_site(c);
    const struct table by_site = c->by_site;
    EACH_EVENT(e, batch) {
        table_row(&by_site, e->site)[counter_of(e)]++;
    }
    EACH_ENTRY(entry, batch) {
        table_row(&by_site, entry->event->site)[entry->counter] += entry->amount;
    }
}

/* Returns a row for each different place, and those places. */
static struct place *add_up_by_place(struct costs *c, struct table *by_place, size_t *count) {
    const struct program *p = c->program;
    struct place *places = NULL;
    struct map functions = {0}, rows = {0};
    for (size_t site = 0; site < p->site_count; site++) {
        uint64_t *counts = table_row(&c->by_site, site), any = 0;
        if (p->sites[site].folded)
            counts[FETCHES] = table_row(&c->by_site, site - 1)[FETCHES];
        for (counter each = FETCHES; each < by_place->width; each++)
            any |= counts[each];
        if (!any)
            continue;
        struct place place = p->places[p->sites[site].place];
        uint64_t *function = map_at(&functions, (uint64_t)place.file << 32 | place.function);
        *function = *function ? *function : functions.used;
        uint64_t *row_plus_one = map_at(&rows, *function << 32 | place.line);
        if (*row_plus_one == 0) {
            PUSH(places, *count, place);
            table_reach(by_place, *row_plus_one = *count);
        }
        for (counter each = FETCHES; each < by_place->width; each++)
            table_row(by_place, *row_plus_one - 1)[each] += counts[each];
    }
    return places;
}

static void finish(void *state) {
    struct costs *c = state;
    reach_every_site(c);
    struct table by_place = {.width = c->by_site.width};
    size_t count = 0, counters = by_place.width - FETCHES;
    const struct place *places = add_up_by_place(c, &by_place, &count);
    json_texts("counters", c->ledger->names.text + FETCHES, counters);
    json_texts("names", c->program->names.text, c->program->names.count);
    json_open("places", '[');
    for (size_t row = 0; row < count; row++)
        JSON_ROW(places[row].file, places[row].function, places[row].line);
    json_close(']');
    json_open("counts", '[');
    for (size_t row = 0; row < count; row++)
        json_numbers(NULL, table_row(&by_place, row) + FETCHES, counters);
    json_close(']');
}

KIND(analysis, costs, .start = start, .take = take, .finish = finish);
