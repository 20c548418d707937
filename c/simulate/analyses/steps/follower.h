/* What steps.c asks of the part that follows the caches, or the predictor.
 *
 * A follower keeps a copy of the state as it last wrote it down, and finds each change by comparing
 * the copy with the part itself. So it knows none of the part's rules, and cannot disagree. */
#ifndef FOLLOWER_H
#define FOLLOWER_H

#include "rows.h"

struct follower {
    void *state;
    /* Just before the window's first step. */
    void (*open)(void *state);
    /* Before each event in the window. `step` counts from 1, and is 0 for an event between two. */
    void (*before)(void *state, const struct event *event, uint64_t step);
    /* Writes down what has changed: by this step itself, or by what came since the one before. */
    void (*note_changes)(void *state, uint64_t step, bool by_step);
    void (*close)(void *state);
    void (*print)(void *state);
};

/* Of D1 and the next `levels` - 1, in every core. */
struct follower follow_caches(struct machine *machine, unsigned levels);
struct follower follow_predictor(struct machine *machine);

#endif
