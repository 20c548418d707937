/* A data TLB: an LRU cache of page numbers. An access over two pages is at most one miss. A miss
 * is only counted: the walk through the page table touches no cache.
 *
 *   tlb:entries=N,ways=N,page=BYTES */
#pragma once

#include "cache.h"
#include "ledger.h"

struct tlb {
    struct cache pages;
    uint64_t *latest_plus_one; /* by set: the page that was used last, which is the usual one */
    counter misses;
};

static inline struct tlb *tlb_new(const struct description *d, struct ledger *ledger) {
    NEW(struct tlb, tlb);
    uint64_t page = number_of(d, "page");
    struct geometry shape = {number_of(d, "entries") * page, number_of(d, "ways"), page};
    cache_init(&tlb->pages, shape, "lru", 0);
    ZEROED(tlb->latest_plus_one, set_count(shape));
    tlb->misses = ledger_counter(ledger, "TLB", "misses");
    return tlb;
}

static __attribute__((noinline, unused)) void
tlb_look_up(struct tlb *tlb, struct ledger *ledger, const struct event *e, uint64_t last_page) {
    bool missed = false;
    for (uint64_t page = e->address >> tlb->pages.line_shift; page <= last_page; page++) {
        tlb->latest_plus_one[page & tlb->pages.set_mask] = page + 1;
        if (cache_use(&tlb->pages, (struct use){.line = page}) != ABSENT)
            continue;
        cache_fill(&tlb->pages, (struct use){.line = page}, &(struct leaver){0});
        missed = true;
    }
    if (missed) {
        ledger_turn_to(ledger, e);
        tally(ledger, tlb->misses);
    }
}

INLINE void tlb_take(struct tlb *tlb, struct ledger *ledger, const struct event *e, unsigned size) {
    uint64_t page = e->address >> tlb->pages.line_shift;
    uint64_t last_page = (e->address + size - 1) >> tlb->pages.line_shift;
    if (RARELY(page != last_page || tlb->latest_plus_one[page & tlb->pages.set_mask] != page + 1))
        tlb_look_up(tlb, ledger, e, last_page);
}
