/* Many small FIFO caches of one line size, which write back and allocate, without a branch.
 *
 * In a set of 4 ways, the line that was loaded by the set's 10th miss leaves at its 14th. So no set
 * needs to know its lines: a set counts its misses, and a line keeps the count at which it leaves.
 * Caches with the same number of sets are the lanes of a vector. */
#ifndef QUEUES_H
#define QUEUES_H

#include "touch.h"

/* A set's dirty bits fill a lane, and every line that any cache holds takes a lane in each. */
enum { QUEUE_WAYS = 32, QUEUE_LINES = 1 << 13 };

struct queues *queues_new(uint64_t line, uint64_t smallest_line);
/* Returns the cache's number, for queues_counts. All must be added before the first run. */
size_t queues_add(struct queues *queues, struct geometry shape);
void queues_run(struct queues *queues, const record *records, size_t count);
struct cache_counts queues_counts(const struct queues *queues, size_t number);

#endif
