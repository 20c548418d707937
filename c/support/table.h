/* Rows of counts, as many as are asked for. A zeroed one with a width is empty. */
#pragma once

#include "memory.h"

struct table {
    uint64_t *cells;
    size_t rows, width;
};

/* Afterwards it has at least so many rows. The new ones are zero, and the old ones may have moved.
 */
void table_reach(struct table *table, size_t rows);

static inline uint64_t *table_row(const struct table *table, size_t row) {
    return table->cells + row * table->width;
}

/* The row, which is added if it is new. */
static inline uint64_t *table_at(struct table *table, size_t row) {
    if (row >= table->rows)
        table_reach(table, row + 1);
    return table_row(table, row);
}

/* Prints the first so many rows as a JSON list of lists, without their first `skipped` columns. */
void table_print(const char *name, const struct table *table, size_t rows, size_t skipped);
