/* backward: a branch to an earlier address is probably a loop's, and is guessed taken. */
#include "predictor.h"

static void *make(const unsigned *numbers, uint64_t *bits) {
    return NULL;
}

static bool predict(void *state, uint64_t address, uint64_t target) {
    return target <= address;
}

static void update(void *state, uint64_t address, bool taken) {
}

PREDICTOR(backward);
