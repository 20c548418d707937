/* onebit:BITS guesses that a branch does what it did last time. BITS of its address choose the bit.
 * A loop is mispredicted twice: at its exit, and at its next first trip. */
#include "predictor.h"

struct table {
    unsigned index_bits;
    bool was_taken[];
};

static void *make(const unsigned *numbers, uint64_t *bits) {
    struct table *t = present(calloc(1, sizeof *t + (1ull << numbers[0])));
    t->index_bits = numbers[0];
    *bits += 1ull << t->index_bits;
    return t;
}

static bool predict(void *state, uint64_t address, uint64_t target) {
    struct table *t = state;
    return t->was_taken[low_bits(address, t->index_bits)];
}

static void update(void *state, uint64_t address, bool taken) {
    struct table *t = state;
    t->was_taken[low_bits(address, t->index_bits)] = taken;
}

static unsigned look(const void *state, uint64_t address, struct lookup *found) {
    const struct table *t = state;
    found[0] = (struct lookup){
        "bits", false, 1, 1, t->was_taken, 1ull << t->index_bits, low_bits(address, t->index_bits)};
    return 1;
}

PREDICTOR(onebit, .settles = true, .look = look);
