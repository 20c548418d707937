#include "heap.h"

static void mark_in_page(uint64_t grains, uint64_t page, uint64_t low, uint64_t high,
                         uint16_t region) {
    uint64_t end = MIN(high, (page + 1) * HEAP_PAGE);
    for (uint64_t at = MAX(low / GRAIN * GRAIN, page * HEAP_PAGE); at < end; at += GRAIN)
        ((uint16_t *)grains)[at % HEAP_PAGE / GRAIN] = region;
}

void heap_mark(struct heap *heap, uint64_t low, uint64_t high, uint16_t region) {
    /* A program may map far more than it has blocks. */
    if (region == 0 && (high - low) / HEAP_PAGE > heap->pages.used) {
        MAP_EACH(entry, &heap->pages) {
            mark_in_page(entry->value, entry->key_plus_one - 1, low, high, 0);
        }
        return;
    }
    for (uint64_t page = low / HEAP_PAGE; page <= (high - 1) / HEAP_PAGE; page++) {
        uint64_t *grains = region ? map_at(&heap->pages, page) : map_find(&heap->pages, page);
        if (grains && !*grains)
            *grains = (uint64_t)present(calloc(GRAINS_A_PAGE, sizeof(uint16_t)));
        if (grains)
            mark_in_page(*grains, page, low, high, region);
    }
}
