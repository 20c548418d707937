/* What the models of many LRU caches take: accesses as touches of lines of one size. */
#ifndef TOUCH_H
#define TOUCH_H

#include "memory.h"

/* Which column a miss goes to. */
enum tally { TALLY_READ, TALLY_WRITE, TALLY_FETCH, TALLY_NONE, TALLIES };

/* The line's number, then a flag, then the tally. */
typedef uint64_t touch;

enum {
    TALLY_MASK = 3,
    CONTINUED = 4, /* the next touch is of the same access, which is at most one miss */
    LINE_SHIFT = 3,
};

#endif
