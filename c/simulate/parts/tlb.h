/* A data TLB: an LRU cache of page numbers. An access over two pages is at most one miss. A miss
 * is only counted: the walk through the page table touches no cache.
 *
 *   tlb:entries=N,ways=N,page=BYTES */
#ifndef TLB_H
#define TLB_H

#include "cache.h"
#include "ledger.h"

struct tlb {
    struct cache pages;
    counter misses;
};

static inline struct tlb *tlb_new(const struct description *d, struct ledger *ledger) {
    NEW(struct tlb, tlb);
    uint64_t page = number_of(d, "page");
    struct geometry shape = {number_of(d, "entries") * page, number_of(d, "ways"), page};
    cache_init(&tlb->pages, shape, "lru", 0);
    tlb->misses = ledger_counter(ledger, "TLB", "misses");
    return tlb;
}

/* Then the access hits, and changes nothing. */
INLINE bool tlb_is_latest(const struct tlb *tlb, const struct event *e) {
    uint64_t page = e->address >> tlb->pages.line_shift;
    return cache_is_latest(&tlb->pages, page) &
           (page == (e->address + e->size - 1) >> tlb->pages.line_shift);
}

INLINE void tlb_take(struct tlb *tlb, struct ledger *ledger, uint64_t address,
                            unsigned size) {
    struct leaver evicted;
    bool missed = false;
    uint64_t last = (address + size - 1) >> tlb->pages.line_shift;
    for (uint64_t page = address >> tlb->pages.line_shift; page <= last; page++) {
        if (cache_is_latest(&tlb->pages, page))
            continue;
        int32_t slot = cache_probe(&tlb->pages, page);
        if (slot != ABSENT)
            cache_hit(&tlb->pages, slot, &(struct use){.line = page});
        else
            cache_fill(&tlb->pages, &(struct use){.line = page}, &evicted);
        missed |= slot == ABSENT;
    }
    if (missed)
        tally(ledger, tlb->misses);
}

#endif
