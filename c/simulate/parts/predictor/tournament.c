/* tournament:G:L:P, as in the Alpha 21264. One table is chosen by the last G outcomes of all
 * branches, another is local:L:P, and a third learns which of the two to believe. */
#include "local.h"

struct tournament {
    struct counters global, prefers_local;
    uint64_t history;
    struct local local;
};

static void *make(const unsigned *numbers, uint64_t *bits) {
    NEW(struct tournament, t);
    t->global = counters_new(numbers[0], PROBABLY_NOT, bits);
    t->prefers_local = counters_new(numbers[0], PROBABLY_NOT, bits);
    t->local = local_new(numbers[1], numbers[2], bits);
    *bits += numbers[0];
    return t;
}

static bool predict(void *state, uint64_t address, uint64_t target) {
    struct tournament *t = state;
    bool global = says_yes(t->global, t->history), local = local_predict(&t->local, address);
    return says_yes(t->prefers_local, t->history) ? local : global;
}

static void update(void *state, uint64_t address, bool taken) {
    struct tournament *t = state;
    bool global = says_yes(t->global, t->history), local = local_predict(&t->local, address);
    if (global != local)
        train(t->prefers_local, t->history, local == taken);
    train(t->global, t->history, taken);
    local_update(&t->local, address, taken);
    t->history = t->history << 1 | taken;
}

static unsigned look(const void *state, uint64_t address, struct lookup *found) {
    const struct tournament *t = state;
    found[0] = history_lookup(&t->history, __builtin_popcountll(t->global.mask));
    found[1] = counters_lookup("global counters", t->global, t->history);
    found[2] = counters_lookup("choosers", t->prefers_local, t->history);
    return 3 + local_look(&t->local, address, found + 3);
}

PREDICTOR(tournament, .settles = true, .look = look);
