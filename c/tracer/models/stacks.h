/* Every LRU cache of one line size at once (Mattson and others, 1970; Hill and Smith, 1989).
 *
 * Each set keeps its lines in order of last use. A line found at depth d misses in every cache
 * with those sets and at most d ways. Doubling the sets only splits them, so a line on top of its
 * stack is on top at every higher level too, and the work stops there. */
#ifndef STACKS_H
#define STACKS_H

#include "touch.h"

enum { MOST_LEVELS = 25 };

struct stacks {
    unsigned levels;
    struct level {
        uint64_t sets, depth;
        uint64_t *lines_plus_one;
        uint64_t (*found_at)[TALLIES];
    } level[MOST_LEVELS];
};

/* Called for each cache, on a zeroed structure, before the first touch. */
void stacks_want(struct stacks *stacks, uint64_t sets, uint64_t ways);
void stacks_run(struct stacks *stacks, const touch *touches, size_t count);
uint64_t stacks_misses(const struct stacks *stacks, uint64_t sets, uint64_t ways, enum tally);

#endif
