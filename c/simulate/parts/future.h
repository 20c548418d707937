/* When each line that a level is asked for will be asked for again, for Belady's policy.
 *
 * The trace is run once as a rehearsal, in which the level only notes its lines. What it is asked
 * for does not depend on what it keeps, so in the next run it is asked for the same. */
#pragma once

#include "support/map.h"

enum { LONGEST_FUTURE = 50000000 }; /* in all, at four bytes a use */

struct future {
    const char *level;
    uint64_t variant;
    size_t *uses_in_all;
    enum { UNKNOWN, BEING_NOTED, KNOWN } state;
    const void *noted_by;  /* of the caches of a sweep that share it, one is enough */
    uint32_t *next_use;    /* by use */
    struct map latest_use; /* by line, plus one */
    size_t uses;
};

struct futures {
    struct future **each;
    size_t count, uses_in_all;
    /* Set before a machine is made. Those of one variant have levels that are asked the same. */
    uint64_t variant;
};

struct future *future_of(struct futures *futures, const char *level);

bool futures_are_known(const struct futures *futures);
/* A rehearsal is of the highest level whose future is unknown. */
void futures_start_rehearsal(struct futures *futures);
void futures_end_rehearsal(struct futures *futures);

/* The time of the line's next use, if that is known. `asker` numbers its uses from 0. */
uint32_t future_next_use(struct future *future, const void *asker, uint64_t use, uint64_t line);
