/* Always prefetch: every read asks for the next line, which is usually there already. */
#include "prefetcher.h"

static void on_demand(void *state, struct level *cache, const struct demand *demand) {
    if (!demand->is_write)
        prefetch(cache, demand->line + 1);
}

KIND(prefetcher, always, .on_demand = on_demand);
