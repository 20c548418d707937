/* Cachegrind's: 16,384 two-bit counters, chosen by the last seven outcomes and the address. */
#include "predictor.h"

struct tables {
    unsigned history;
    uint8_t counters[128][128];
};

static void *make(void) {
    NEW(struct tables, t);
    return t;
}

static uint8_t *counter_for(struct tables *t, uint64_t address) {
    return &t->counters[t->history % 128][address % 128];
}

static bool predict(void *state, uint64_t address, uint64_t target) {
    return *counter_for(state, address) >= 2;
}

static void update(void *state, uint64_t address, bool taken) {
    struct tables *t = state;
    uint8_t *counter = counter_for(t, address);
    *counter += taken ? *counter < 3 : -(*counter > 0);
    t->history = 2 * t->history + taken;
}

KIND(predictor, cachegrind, .make = make, .predict = predict, .update = update);
