/* Which region each small heap block belongs to. There may be millions, so it is kept for every 8
 * bytes. A freed block keeps its region until its place is reused. */
#ifndef HEAP_H
#define HEAP_H

#include "support/map.h"

enum {
    GRAIN = 8,
    GRAINS_A_PAGE = 512,
    HEAP_PAGE = GRAIN * GRAINS_A_PAGE,
    MOST_HEAP_REGIONS = UINT16_MAX
};

struct heap {
    struct map pages; /* each value points to the regions of a page's grains; 0 is none */
};

/* Region 0 forgets what was there. */
void heap_mark(struct heap *heap, uint64_t low, uint64_t high, uint16_t region);

static inline uint16_t heap_region(const struct heap *heap, uint64_t address) {
    const uint64_t *page = map_find(&heap->pages, address / HEAP_PAGE);
    return page ? ((const uint16_t *)*page)[address % HEAP_PAGE / GRAIN] : 0;
}

#endif
