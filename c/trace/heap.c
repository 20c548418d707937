#include "heap.h"

static void mark_in_page(uint64_t grains, uint64_t page, uint64_t low, uint64_t high,
                         uint16_t region) {
    uint64_t end = MIN(high, (page + 1) * BLOCK_PAGE);
    for (uint64_t at = MAX(low / GRAIN * GRAIN, page * BLOCK_PAGE); at < end; at += GRAIN)
        ((uint16_t *)grains)[at % BLOCK_PAGE / GRAIN] = region;
}

void blocks_mark(struct blocks *b, uint64_t low, uint64_t high, uint16_t region) {
    /* A program may map far more than it has blocks. */
    if (region == 0 && (high - low) / BLOCK_PAGE > b->pages.used) {
        MAP_EACH(entry, &b->pages) {
            mark_in_page(entry->value, entry->key_plus_one - 1, low, high, 0);
        }
        return;
    }
    for (uint64_t page = low / BLOCK_PAGE; page <= (high - 1) / BLOCK_PAGE; page++) {
        uint64_t *grains = region ? map_at(&b->pages, page) : map_find(&b->pages, page);
        if (grains && !*grains)
            *grains = (uint64_t)present(calloc(GRAINS_A_PAGE, sizeof(uint16_t)));
        if (grains)
            mark_in_page(*grains, page, low, high, region);
    }
}
