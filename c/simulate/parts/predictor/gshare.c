/* gshare:BITS:HISTORY (McFarling, 1993): the address, xor the last HISTORY outcomes of all
 * branches, chooses one of 2^BITS counters. So a branch has a counter for each way of coming to it.
 */
#include "counters.h"

struct gshare {
    struct counters table;
    uint64_t history, history_mask; /* the newest outcome is the lowest bit */
};

static void *make(const unsigned *numbers, uint64_t *bits) {
    NEW(struct gshare, g);
    g->table = counters_new(numbers[0], PROBABLY_NOT, bits);
    g->history_mask = low_bits(UINT64_MAX, numbers[1]);
    *bits += numbers[1];
    return g;
}

static bool predict(void *state, uint64_t address, uint64_t target) {
    struct gshare *g = state;
    return says_yes(g->table, address ^ g->history);
}

static void update(void *state, uint64_t address, bool taken) {
    struct gshare *g = state;
    train(g->table, address ^ g->history, taken);
    g->history = (g->history << 1 | taken) & g->history_mask;
}

static unsigned look(const void *state, uint64_t address, struct lookup *found) {
    const struct gshare *g = state;
    found[0] = history_lookup(&g->history, __builtin_popcountll(g->history_mask));
    found[1] = counters_lookup("counters", g->table, address ^ g->history);
    return 2;
}

PREDICTOR(gshare, .settles = true, .look = look);
