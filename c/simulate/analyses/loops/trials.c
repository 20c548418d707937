#include "trials.h"

#include "support/map.h"

void trials_add(struct trials *all, const struct description *d, struct order order) {
    NEW(struct trial, t);
    t->order = order;
    ledger_init(&t->ledger);
    t->cache = level_new(d, geometry_of(d), NULL, &t->ledger, NULL);
    PUSH(all->orders, all->count, t);
}

INLINE void give(struct level *cache, const struct event *e) {
    if (!e->unseen && !level_take_hit(cache, e, 0, cache->hit_concerns))
        level_take_access(cache, e);
}

static void give_again(void *cache, const struct stream *s, uint64_t address, const uint64_t *_) {
    struct event e = s->event;
    e.address = address;
    give(cache, &e);
}

uint64_t trial_misses(struct trial *t) {
    return t->repeated_misses + misses_in(ledger_row(&t->ledger, 0, true), t->cache);
}

static bool can_afford(struct trials *all, uint64_t accesses) {
    all->simulated += accesses * all->count;
    return !(all->is_given_up |= all->simulated > all->most);
}

void trials_give_others(struct trials *all) {
    uint64_t count = MIN(all->other_count, REMEMBERED);
    if (can_afford(all, count))
        for (size_t i = 0; i < all->count; i++)
            for (uint64_t at = all->other_count - count; at < all->other_count; at++)
                give(all->orders[i]->cache, &all->others[at % REMEMBERED]);
    all->other_count = 0;
}

static void keep_if_largest(struct trials *all, const struct nest *nest, uint64_t accesses) {
    if (accesses <= all->largest_accesses)
        return;
    all->largest = *nest, all->largest_accesses = accesses;
    EACH_STREAM(s, nest) {
        for (unsigned loop = 0; loop < MOST_LOOPS; loop++) {
            /* From the middle, as the first rows of a vector often fill gaps in the heap. */
            size_t at = s->known[loop] / 2;
            all->strides[s - nest->streams][loop] =
                s->moves_with[loop] && at ? s->offsets[loop][at] - s->offsets[loop][at - 1] : 0;
        }
    }
}

static void try_orders(struct trials *all, const struct nest *nest) {
    uint64_t accesses = 0, written[MOST_LOOPS + 1], reordered;
    bool is_known[MOST_LOOPS + 1] = {false};
    EACH_STREAM(s, nest) {
        accesses += s->count;
    }
    if (!can_afford(all, accesses))
        return;
    keep_if_largest(all, nest, accesses);
    struct trial *same = all->orders[0];
    uint64_t before = trial_misses(same);
    nest_walk(nest, same->order, AS_IT_RAN, UINT64_MAX, give_again, same->cache);
    all->misses_again += all->nest_misses_a_round = trial_misses(same) - before;
    for (size_t i = 1; i < all->count && !all->is_given_up; i++) {
        struct trial *t = all->orders[i];
        unsigned band = t->order.band;
        nest_walk(nest, t->order, RECOMPILED, UINT64_MAX, give_again, t->cache);
        if (t->order_matters)
            continue;
        if (!is_known[band])
            all->is_given_up |= !nest_history(nest, t->order, AS_WRITTEN, &written[band]);
        is_known[band] = true;
        nest_history(nest, t->order, REORDERED, &reordered);
        t->order_matters = reordered != written[band];
    }
}

static uint64_t mixed(uint64_t hash, uint64_t number) {
    hash = (hash ^ number) * GOLDEN_RATIO;
    return hash ^ hash >> 32;
}

static uint64_t hash_of_round(const struct trials *all, const struct nest *nest) {
    uint64_t hash = all->other_count;
    for (const struct event *e = all->others; e < all->others + MIN(all->other_count, REMEMBERED);
         e++)
        hash = mixed(mixed(hash, e->address), 2 * e->site + e->counted);
    EACH_STREAM(s, nest) {
        hash = mixed(mixed(mixed(hash, s->event.address), s->event.instruction), s->count);
        for (unsigned loop = 0; loop <= s->loop; loop++)
            for (size_t i = 0; i < s->known[loop]; i++)
                hash = mixed(hash, s->offsets[loop][i]);
    }
    return hash;
}

void trials_take_round(struct trials *all, const struct nest *nest) {
    uint64_t round = hash_of_round(all, nest), before[all->count];
    bool repeats = round == all->last_round;
    all->last_round = round;
    if (repeats && all->is_steady) {
        for (size_t i = 0; i < all->count; i++)
            all->orders[i]->repeated_misses += all->orders[i]->misses_a_round;
        all->misses_again += all->nest_misses_a_round;
        all->other_count = 0;
        return;
    }
    for (size_t i = 0; i < all->count; i++)
        before[i] = trial_misses(all->orders[i]);
    trials_give_others(all);
    try_orders(all, nest);
    all->is_steady = repeats;
    for (size_t i = 0; i < all->count; i++) {
        struct trial *t = all->orders[i];
        all->is_steady &= t->misses_a_round == trial_misses(t) - before[i];
        t->misses_a_round = trial_misses(t) - before[i];
    }
}
