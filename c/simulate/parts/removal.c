/* Taking a line away from a level that would have kept it. An inclusive level does that to those
 * above it, and has lines at least as long as theirs. */
#include "level.h"

void level_show_removal(struct level *l, uint64_t line, enum removal why) {
    if (!l->sightings)
        return;
    RELAY(l->sightings, struct sighting, line << l->cache.line_shift, .origin = why);
    level_end_sightings(l);
}

struct leaver level_take_away(struct level *l, uint64_t line, enum removal why) {
    struct leaver left = cache_invalidate(&l->cache, line);
    if (!left.is_line && l->victim_buffer)
        left = cache_invalidate(l->victim_buffer, line);
    if (left.is_line)
        level_show_removal(l, line, why);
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
