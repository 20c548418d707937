/* Prefetch on a miss: a read that misses also loads the next line. Along an array, that halves the
 * misses. */
#include "prefetcher.h"

static void on_demand(void *state, struct level *cache, const struct demand *demand) {
    if (!demand->is_write && demand->missed)
        prefetch(cache, demand->line + 1);
}

KIND(prefetcher, miss, .on_demand = on_demand);
