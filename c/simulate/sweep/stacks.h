/* Every LRU cache of one line size at once (Mattson and others, 1970; Hill and Smith, 1989).
 *
 * Each set keeps its lines in order of last use. A line found at depth d misses in every cache
 * with those sets and at most d ways. Doubling the sets only splits them, so a line on top of its
 * stack is on top at every higher tier too, and the work stops there.
 *
 * Say the lines 0, 1, 2 and then 0 again are used. Before that last use the stacks are, top first:
 *
 *     1 set     [2 1 0]          0 is at depth 2: a miss with 1 or 2 ways, a hit with 3 or more
 *     2 sets    [2 0] [1]        depth 1: a miss only if direct-mapped
 *     4 sets    [0] [1] [2] []   on top: a hit, here and with any more sets */
#ifndef STACKS_H
#define STACKS_H

#include "touch.h"

/* A tier is the stacks of all the sets, for one number of sets. */
enum { MOST_TIERS = 25 };

struct stacks {
    unsigned tiers;
    struct tier {
        uint64_t sets, depth;
        uint64_t *lines_plus_one;
        uint64_t (*found_at)[TALLIES];
    } tier[MOST_TIERS];
};

/* Called for each cache, on a zeroed structure, before the first touch. */
void stacks_want(struct stacks *stacks, uint64_t sets, uint64_t ways);
/* Each miss counts `rounds` times; see repeats.h. */
void stacks_run(struct stacks *stacks, const touch *touches, size_t count, unsigned rounds);
uint64_t stacks_misses(const struct stacks *stacks, uint64_t sets, uint64_t ways, enum tally);

#endif
