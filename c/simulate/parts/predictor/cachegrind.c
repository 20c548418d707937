/* Cachegrind's: 16,384 two-bit counters, chosen by the last seven outcomes and seven bits of the
 * address. They start surely not taken. */
#include "counters.h"

enum { HALF = 7 };

struct cachegrind {
    struct counters table;
    uint64_t history;
};

static void *make(const unsigned *numbers, uint64_t *bits) {
    NEW(struct cachegrind, c);
    c->table = counters_new(2 * HALF, SURELY_NOT, bits);
    *bits += HALF;
    return c;
}

static uint64_t index_of(const struct cachegrind *c, uint64_t address) {
    return c->history << HALF | low_bits(address, HALF);
}

static bool predict(void *state, uint64_t address, uint64_t target) {
    struct cachegrind *c = state;
    return says_yes(c->table, index_of(c, address));
}

static void update(void *state, uint64_t address, bool taken) {
    struct cachegrind *c = state;
    train(c->table, index_of(c, address), taken);
    c->history = c->history << 1 | taken;
}

static unsigned look(const void *state, uint64_t address, struct lookup *found) {
    const struct cachegrind *c = state;
    found[0] = history_lookup(&c->history, HALF);
    found[1] = counters_lookup("counters", c->table, index_of(c, address));
    return 2;
}

PREDICTOR(cachegrind, .settles = true, .look = look);
