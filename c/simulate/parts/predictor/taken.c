/* taken: every branch is guessed taken. */
#include "predictor.h"

static void *make(const unsigned *numbers, uint64_t *bits) {
    return NULL;
}

static bool predict(void *state, uint64_t address, uint64_t target) {
    return true;
}

static void update(void *state, uint64_t address, bool taken) {
}

PREDICTOR(taken);
