/* Stride prefetch, after Baer and Chen (1991). A table remembers, for each instruction, the address
 * that it used last and the step that led there. When it takes the same step twice running, the
 * line that is one more step ahead is loaded, or the next line that way if the step is short. */
#include "prefetcher.h"

enum { ROWS = 256 }; /* chosen by the instruction's address, modulo this */

struct row {
    bool used;
    uint64_t instruction, address;
    int64_t step;
};

static void *make(void) {
    struct row *table;
    return ZEROED(table, ROWS);
}

static void on_demand(void *state, struct level *cache, const struct demand *demand) {
    struct row *row = (struct row *)state + demand->instruction % ROWS;
    if (!row->used || row->instruction != demand->instruction) {
        *row = (struct row){true, demand->instruction, demand->address, 0};
        return;
    }
    int64_t step = demand->address - row->address;
    if (step != 0 && step == row->step) {
        uint64_t ahead = (demand->address + step) >> __builtin_ctz(demand->line_size);
        prefetch(cache, ahead != demand->line ? ahead : step > 0 ? ahead + 1 : ahead - 1);
    }
    row->address = demand->address;
    row->step = step != 0 ? step : row->step;
}

KIND(prefetcher, stride, .make = make, .on_demand = on_demand);
