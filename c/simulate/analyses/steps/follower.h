/* What steps.c asks of the part that follows the caches, or the predictor.
 *
 * A follower keeps a copy of the state as it last wrote it down, and finds each change by comparing
 * the copy with the part itself. So it knows none of the part's rules, and cannot disagree. */
#pragma once

#include "simulate/analyses/analysis.h"

enum { MOST_ROWS = 2000000 };

/* A growing list of rows of numbers, all as long, to be printed at the end. */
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

/* How far the run has come, and what the follower has written down. */
struct window {
    bool is_open;
    uint64_t step; /* counts from 1, and is 0 for an event between two */
    struct rows at_start, changes, uses;
};

struct follower {
    void *state;
    /* Just before the window's first step. */
    void (*open)(void *state);
    /* Writes down what has changed: by this step itself, or by what came since the one before. */
    void (*note_changes)(void *state, bool by_step);
    /* Prints what it followed, and writes down how that stood at the start. */
    void (*finish)(void *state);
    /* Before each event in the window. It may be left out. */
    void (*before)(void *state, const struct event *event);
};

/* Of D1 and the next `levels` - 1, in every core. */
struct follower follow_caches(struct window *window, struct machine *machine, unsigned levels);
struct follower follow_predictor(struct window *window, struct machine *machine);
