/* Which region each small heap block belongs to. There may be millions, so it is kept for every 8
 * bytes. A freed block keeps its region until its place is reused. */
#ifndef BLOCKS_H
#define BLOCKS_H

#include "support/map.h"

enum {
    GRAIN = 8,
    GRAINS_A_PAGE = 512,
    BLOCK_PAGE = GRAIN * GRAINS_A_PAGE,
    MOST_BLOCK_REGIONS = UINT16_MAX
};

struct blocks {
    struct map pages; /* each value points to the regions of a page's grains; 0 is none */
};

/* Region 0 forgets what was there. */
void blocks_mark(struct blocks *blocks, uint64_t low, uint64_t high, uint16_t region);

static inline uint16_t blocks_region(const struct blocks *blocks, uint64_t address) {
    const uint64_t *page = map_find(&blocks->pages, address / BLOCK_PAGE);
    return page ? ((const uint16_t *)*page)[address % BLOCK_PAGE / GRAIN] : 0;
}

#endif
