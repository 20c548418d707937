/* An analysis sees every batch of events after the machine has run it, and prints what it found at
 * the end, as the member of the result that has its name. */
#ifndef ANALYSIS_H
#define ANALYSIS_H

#include "simulate/engine/machine.h"
#include "support/json.h"
#include "support/kinds.h"
#include "trace/source.h"

struct analysis {
    /* Returns the state that the others are given. Counters are registered here or not at all. */
    void *(*start)(const struct description *d, struct machine *machine, struct program *program);
    /* It may be left out by one that watches a level instead. */
    void (*take)(void *state, struct batch batch);
    /* For one that must see the machine between two events; a plan has at most one such. It is
     * shown the events before they are run, and returns how many make the next batch. */
    size_t (*pace)(void *state, const struct event *events, size_t count);
    /* Prints the members of one JSON object. */
    void (*finish)(void *state);
    bool wants_regions, wants_every_fetch;
};

/* Rows of counts, as many as are asked for. A zeroed one with a width is empty. */
struct table {
    uint64_t *cells;
    size_t rows, width;
};

void table_reach(struct table *table, size_t rows);

static inline uint64_t *table_row(const struct table *table, size_t row) {
    return table->cells + row * table->width;
}

/* Adds all of a batch to one row. */
void add_to_totals(uint64_t *totals, struct batch batch);

#endif
