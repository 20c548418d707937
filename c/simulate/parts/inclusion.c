/* Inclusive and exclusive levels, and taking a line away.
 *
 * An inclusive level has lines at least as long as those above it. An exclusive one has lines as
 * long, and it and the levels above it write back and allocate. */
#include "level.h"

struct leaver level_take_away(struct level *l, uint64_t line, enum removal why) {
    struct leaver left = cache_invalidate(&l->cache, line);
    if (!left.is_line && l->victim_buffer)
        left = cache_invalidate(l->victim_buffer, line);
    for (const struct watcher *w = l->watchers; w && left.is_line; w = w->next)
        if (w->on_removal)
            w->on_removal(w->state, line, why);
    return left;
}

static bool remove_line(struct level *l, uint64_t line, enum removal why, bool *was_there) {
    struct leaver left = level_take_away(l, line, why);
    *was_there = left.is_line;
    if (left.is_line && l->on_departure)
        l->on_departure(l->interceptor, l, line);
    if (!(left.flags & DIRTY))
        return false;
    ledger_add_for(l->ledger, l->core, l->counters.writebacks, 1);
    ledger_add_for(l->ledger, l->core, l->counters.bytes_out, l->shape.line);
    return true;
}

bool level_remove(struct level *l, uint64_t address, uint64_t size, enum removal why) {
    bool dirty = false, was_there;
    uint64_t last = (address + size - 1) >> l->cache.line_shift;
    for (uint64_t line = address >> l->cache.line_shift; line <= last; line++)
        dirty |= remove_line(l, line, why, &was_there);
    return dirty;
}

static bool remove_from_all_above(struct level *inclusive, struct level *l, uint64_t address) {
    bool dirty = false, was_there;
    for (size_t i = 0; i < l->above_count; i++) {
        struct level *upper = l->above[i];
        dirty |= remove_from_all_above(inclusive, upper, address);
        for (uint64_t done = 0; done < inclusive->shape.line; done += upper->shape.line) {
            uint64_t line = (address + done) >> upper->cache.line_shift;
            dirty |= remove_line(upper, line, BY_INCLUSION, &was_there);
            if (was_there)
                tally(l->ledger, inclusive->counters.back_invalidations);
        }
    }
    return dirty;
}

/* For a line that an inclusive level evicts. Returns whether any copy above was dirty. */
bool remove_above(struct level *l, uint64_t line) {
    return remove_from_all_above(l, l, line << l->cache.line_shift);
}

bool swap_up(struct level *above, struct request r) {
    struct level *l = above->next;
    if (above->intercept && above->intercept(above->interceptor, above, r))
        return false;
    uint64_t line = r.address >> l->cache.line_shift;
    struct leaver found = cache_invalidate(&l->cache, line);
    struct visit v = {.line = line, .slot = ABSENT, .missed = !found.is_line};
    level_count(l, r, &v);
    if (found.is_line)
        return found.flags & DIRTY;
    ledger_add(l->ledger, l->counters.bytes_in, l->shape.line);
    if (l->next && l->next->inclusion == EXCLUSIVE)
        return swap_up(l, r);
    level_send_down(l, r);
    return false;
}

/* I1 and D1 may both have had the line, so it may be here already. */
void exclusive_adopt(struct level *l, struct leaver evicted) {
    struct use use = {.line = evicted.line, .instruction = l->ledger->event->instruction};
    struct leaver leaving = {0};
    int32_t slot = cache_probe(&l->cache, evicted.line);
    if (slot == ABSENT)
        slot = cache_fill(&l->cache, use, &leaving);
    else
        cache_hit(&l->cache, slot, use);
    l->cache.flags[slot] |= evicted.flags & DIRTY;
    if (leaving.is_line)
        tally(l->ledger, l->counters.evictions);
    level_let_go(l, leaving);
}
