/* A growing list of rows of numbers, all as long, to be printed at the end. */
#ifndef ROWS_H
#define ROWS_H

#include "simulate/analyses/analysis.h"

enum { MOST_ROWS = 2000000 };

struct rows {
    struct table table;
    size_t count;
};

static inline void rows_add(struct rows *rows, const uint64_t *row, size_t width) {
    if (rows->count == MOST_ROWS)
        errx(EXIT_BAD_INPUT, "The window holds over 2,000,000 changes of state, which is the "
                             "limit. Give a smaller --count");
    rows->table.width = width;
    table_reach(&rows->table, ++rows->count);
    for (size_t i = 0; i < width; i++)
        table_row(&rows->table, rows->count - 1)[i] = row[i];
}

#define ADD_ROW(rows, ...)                                                                         \
    rows_add(rows, (uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))

static inline void rows_print(const char *name, const struct rows *rows) {
    table_print(name, &rows->table, rows->count, 0);
}

#endif
