#include "analysis.h"

#include <string.h>

void table_reach(struct table *t, size_t rows) {
    if (rows <= t->rows)
        return;
    rows += rows / 4;
    t->cells = present(realloc(t->cells, rows * t->width * sizeof *t->cells));
    memset(table_row(t, t->rows), 0, (rows - t->rows) * t->width * sizeof *t->cells);
    t->rows = rows;
}

void add_to_totals(uint64_t *totals, struct batch batch) {
    EACH_EVENT(e, batch) {
        totals[counter_of(e)] += MAX(e->instructions, 1);
    }
    EACH_ENTRY(entry, batch) {
        totals[entry->counter] += entry->amount;
    }
}
