/* Cachegrind's branch predictor. Each function returns whether it mispredicted. */
#ifndef PREDICTOR_H
#define PREDICTOR_H

#include "memory.h"

struct predictor {
    unsigned history;
    uint8_t counters[128][128]; /* two-bit, by the last seven outcomes and by the address */
    uint64_t last_targets[512];
};

static inline bool predict_branch(struct predictor *p, uint64_t address, bool taken) {
    uint8_t *counter = &p->counters[p->history % 128][address % 128];
    bool predicted = *counter >= 2;
    *counter += taken ? *counter < 3 : -(*counter > 0);
    p->history = 2 * p->history + taken;
    return predicted != taken;
}

static inline bool predict_jump(struct predictor *p, uint64_t address, uint64_t target) {
    uint64_t predicted = p->last_targets[address % 512];
    p->last_targets[address % 512] = target;
    return predicted != target;
}

#endif
