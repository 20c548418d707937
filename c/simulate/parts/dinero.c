/* The copy-backs and invalidations of Dinero's traces; see `enum upkeep`. */
#include "level.h"

static void copy_back(struct level *l, uint16_t *flags, uint64_t line) {
    if (!(*flags & DIRTY))
        return;
    *flags &= ~DIRTY;
    tally(l->ledger, l->counters.writebacks);
    ledger_add(l->ledger, l->counters.bytes_out, l->shape.line);
    level_show_removal(l, line, BY_COPY_BACK);
    /* An exclusive level may not have a line that stays above it. */
    if (l->pass_writes && !(l->next && l->next->inclusion == EXCLUSIVE))
        level_write_back(l, line);
}

static void tend_slot(struct level *l, struct cache *cache, int32_t slot, enum upkeep kind) {
    if (slot == ABSENT || !cache->line_plus_one[slot])
        return;
    uint64_t line = cache->line_plus_one[slot] - 1;
    if (kind == COPY_BACK) {
        copy_back(l, &cache->flags[slot], line);
        return;
    }
    if (l->inclusion == INCLUSIVE)
        remove_above(l, line);
    level_take_away(l, line, BY_FLUSH);
}

static void tend_cache(struct level *l, struct cache *cache, const struct event *e) {
    if (e->size)
        tend_slot(l, cache, cache_probe(cache, e->address >> l->cache.line_shift), e->kind);
    else
        for (uint32_t slot = 0; slot < (cache->set_mask + 1) * cache->ways; slot++)
            tend_slot(l, cache, slot, e->kind);
}

void level_do_upkeep(struct level *l, const struct event *e) {
    tend_cache(l, &l->cache, e);
    if (l->victim_buffer)
        tend_cache(l, l->victim_buffer, e);
}
