/* perceptron:KIB (Jimenez and Lin, 2001): the address chooses a row of weights, one for each recent
 * outcome. A weight is positive if the branch tends to go as that outcome did, and negative if it
 * tends to go the other way. The guess is the weighted vote. A row grows only in step with the
 * history, so the history can be long; but a vote cannot learn the xor of two outcomes. */
#include "predictor.h"

enum { MOST_INPUTS = 64, WEIGHT_BITS = 8, MOST_WEIGHT = 127 };

struct perceptron {
    int8_t *weights;
    unsigned rows, inputs;
    int threshold;
    /* +1 for taken and -1 for not. The first is always +1, so its weight is the branch's own bias.
     * The newest outcome comes next. */
    int8_t input[MOST_INPUTS];
    int8_t *row; /* this and the vote pass from predict to update */
    int vote;
};

static void *make(const unsigned *numbers, uint64_t *bits) {
    NEW(struct perceptron, p);
    unsigned kib = numbers[0];
    p->inputs = kib < 4 ? 16 : kib < 16 ? 32 : kib < 64 ? 48 : MOST_INPUTS;
    unsigned history = p->inputs - 1, row_bits = p->inputs * WEIGHT_BITS;
    p->rows = (kib * 8192 - history) / row_bits;
    p->threshold = 193 * history / 100 + 14; /* the paper's best */
    ZEROED(p->weights, p->rows * p->inputs);
    memset(p->input, -1, sizeof p->input);
    p->input[0] = 1;
    *bits += p->rows * row_bits + history;
    return p;
}

static bool predict(void *state, uint64_t address, uint64_t target) {
    struct perceptron *p = state;
    p->row = p->weights + address % p->rows * p->inputs;
    int16_t vote = 0;
    for (unsigned i = 0; i < p->inputs; i++)
        vote += p->row[i] * p->input[i];
    p->vote = vote;
    return vote >= 0;
}

static void update(void *state, uint64_t address, bool taken) {
    struct perceptron *p = state;
    int outcome = taken ? 1 : -1;
    bool wrong_or_narrow = p->vote * outcome <= p->threshold;
    if (wrong_or_narrow)
        for (unsigned i = 0; i < p->inputs; i++) {
            int weight = p->row[i] + outcome * p->input[i];
            if (abs(weight) <= MOST_WEIGHT)
                p->row[i] = weight;
        }
    memmove(p->input + 2, p->input + 1, MOST_INPUTS - 2);
    p->input[1] = outcome;
}

PREDICTOR(perceptron);
