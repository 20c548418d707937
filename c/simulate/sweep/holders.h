/* Many caches of one line size with any policy, each simulated by itself.
 *
 * One table says, for each line, which of the caches hold it and in which it is dirty, a bit a
 * cache. So one look-up finds the caches that miss, and under FIFO or random replacement, where a
 * hit changes nothing, the others cost nothing. */
#ifndef HOLDERS_H
#define HOLDERS_H

#include "touch.h"

struct holders;

/* `level` describes their policy. */
struct holders *holders_new(const struct description *level, uint64_t line, uint64_t smallest_line);
/* Returns the cache's number, for holders_counts. */
size_t holders_add(struct holders *holders, struct geometry shape);
void holders_run(struct holders *holders, const record *records, size_t count);
struct cache_counts holders_counts(const struct holders *holders, size_t number);

#endif
