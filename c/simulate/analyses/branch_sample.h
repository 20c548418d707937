/* A bounded sample of a run's branches, to try other predictors on.
 *
 * The run is cut into stretches, and a few are kept whole, so a short run is kept entirely. When
 * there is one too many, the one goes that tells least about the costliest branches so far: that
 * whose mispredicts of them the others have plenty of. Nothing is left to chance. */
#pragma once

#include "simulate/parts/branch_unit.h"

enum { STRETCH_LENGTH = 1 << 17, STRETCHES = 12, MOST_LEADERS = 16 };

/* The costliest branches at some time, and a number of mispredicts for each. */
struct leaders {
    uint64_t addresses[MOST_LEADERS], mispredicts[MOST_LEADERS];
    size_t count;
};

struct stretch {
    struct execution *each;
    size_t count;
    uint64_t number;
    struct leaders leaders;                 /* when it closed */
    uint64_t mispredicts[MOST_LEADERS + 1]; /* in it: each leader's, and then all others' */
};

struct branch_sample {
    struct stretch kept[STRETCHES + 1], open; /* the last place is for one that may not stay */
    size_t kept_count;
    uint64_t seen;
};

void sample_init(struct branch_sample *sample);
/* Takes a branch in if it has more mispredicts than one of them. */
void leaders_offer(struct leaders *leaders, uint64_t address, uint64_t mispredicts);
void sample_close_stretch(struct branch_sample *sample, struct leaders leaders);
/* Leaves `kept` in the order of the run. */
void sample_finish(struct branch_sample *sample, struct leaders leaders);

/* Returns whether the stretch is full, and must be closed. */
static inline bool sample_add(struct branch_sample *sample, struct execution execution) {
    sample->open.each[sample->open.count++] = execution;
    return sample->open.count == STRETCH_LENGTH;
}

#define EACH_EXECUTION(x, sample)                                                                  \
    for (const struct stretch *stretch = (sample)->kept;                                           \
         stretch < (sample)->kept + (sample)->kept_count; stretch++)                               \
        for (const struct execution *x = stretch->each; x < stretch->each + stretch->count; x++)
