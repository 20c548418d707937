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

/* Returns whether the page was there. */
INLINE bool tlb_use(struct tlb *tlb, uint64_t page) {
    if (!RARELY(cache_use(&tlb->pages, (struct use){.line = page}) == ABSENT))
        return true;
    cache_fill(&tlb->pages, (struct use){.line = page}, &(struct leaver){0});
    return false;
}

INLINE void tlb_take(struct tlb *tlb, struct ledger *ledger, const struct event *e, unsigned size) {
    uint64_t page = e->address >> tlb->pages.line_shift;
    bool was_there = tlb_use(tlb, page);
    while (RARELY(page < (e->address + size - 1) >> tlb->pages.line_shift))
        was_there &= tlb_use(tlb, ++page);
    if (RARELY(!was_there)) {
        ledger_turn_to(ledger, e);
        tally(ledger, tlb->misses);
    }
}

#endif
