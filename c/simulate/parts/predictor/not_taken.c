/* not-taken: every branch is guessed not taken, as by a processor that just fetches on. */
#include "predictor.h"

static void *make(const unsigned *numbers, uint64_t *bits) {
    return NULL;
}

static bool predict(void *state, uint64_t address, uint64_t target) {
    return false;
}

static void update(void *state, uint64_t address, bool taken) {
}

PREDICTOR(not_taken);
