/* A predictor guesses whether a conditional branch is taken, and is then told. */
#ifndef PREDICTOR_H
#define PREDICTOR_H

#include "../../support/kinds.h"
#include "../../support/memory.h"

struct predictor {
    /* Returns the state that the others are given. */
    void *(*make)(void);
    bool (*predict)(void *state, uint64_t address, uint64_t target);
    void (*update)(void *state, uint64_t address, bool taken);
};

#endif
