/* bimodal:BITS (Smith, 1981): BITS of a branch's address choose a two-bit counter. */
#include "counters.h"

static void *make(const unsigned *numbers, uint64_t *bits) {
    NEW(struct counters, table);
    *table = counters_new(numbers[0], PROBABLY_NOT, bits);
    return table;
}

static bool predict(void *state, uint64_t address, uint64_t target) {
    struct counters *table = state;
    return says_yes(*table, address);
}

static void update(void *state, uint64_t address, bool taken) {
    struct counters *table = state;
    train(*table, address, taken);
}

static unsigned look(const void *state, uint64_t address, struct lookup *found) {
    const struct counters *table = state;
    found[0] = counters_lookup("counters", *table, address);
    return 1;
}

PREDICTOR(bimodal, .settles = true, .look = look);
