/* Tagged prefetch (Gindele, 1977): a read that is a line's first use loads the next line. A good
 * guess leads to another, so along an array only the first line misses. */
#include "prefetcher.h"

static void on_demand(void *state, struct level *cache, const struct demand *demand) {
    if (!demand->is_write && demand->first_use)
        prefetch(cache, demand->line + 1);
}

KIND(prefetcher, tagged, .on_demand = on_demand);
