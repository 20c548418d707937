/* Tries each execution of a nest in other orders.
 *
 * Each order has a cache of its own, which also gets what the program did between the executions.
 * One more gets the nest in the order in which it ran, to show that it was understood.
 *
 * A round is one execution, with what came since the one before. A benchmark repeats the same round
 * many times, so once two in a row have had the same misses, the rest are counted and not tried. */
#pragma once

#include "nest.h"
#include "simulate/parts/level.h"

enum { REMEMBERED = 1 << 16 };

struct trial {
    struct order order;
    struct ledger ledger;
    struct level *cache;
    bool order_matters;
    uint64_t misses_a_round, repeated_misses;
};

struct trials {
    bool is_given_up;

    struct event *others; /* the latest accesses since the nest last ran, in a ring */
    uint64_t other_count;
    struct trial **orders; /* the first changes nothing */
    size_t count;
    uint64_t simulated, most, misses_again;
    uint64_t last_round, nest_misses_a_round; /* the first is a hash */
    bool is_steady;
    struct nest largest; /* for the runner to compare with the source */
    uint64_t largest_accesses, strides[MOST_STREAMS][MOST_LOOPS];
};

/* `d` describes the cache. */
void trials_add(struct trials *all, const struct description *d, struct order order);
/* Due after each execution of the nest. */
void trials_take_round(struct trials *all, const struct nest *nest);
/* Gives every cache what the program did since the nest last ran. */
void trials_give_others(struct trials *all);
uint64_t trial_misses(struct trial *t);

static inline uint64_t misses_in(const uint64_t *counts, const struct level *cache) {
    return counts[cache->counters.misses[BY_READ]] + counts[cache->counters.misses[BY_WRITE]];
}
