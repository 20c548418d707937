/* Why each D1 miss happened (Hill's three Cs). A miss is
 *
 * - cold if the line has never been in the cache;
 * - capacity if a fully associative LRU cache of the same size would miss too;
 * - conflict otherwise.
 *
 * An access that misses on several lines takes the first of these that applies to any. */
#ifndef EXPLAIN_H
#define EXPLAIN_H

#include "plan.h"

enum cause { COLD, CAPACITY, CONFLICT, MISS_CAUSES, HIT = MISS_CAUSES };

void explain_start(void);
/* Makes the access, and adds to one of `causes` if it misses. */
struct outcome explain_access(struct cache *cache, record access, unsigned region, bool counted,
                              uint64_t causes[MISS_CAUSES]);
void explain_print(void);

#endif
