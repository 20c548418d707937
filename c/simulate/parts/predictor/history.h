/* A long global history, and a hash of its last few or last thousand branches at equal cost.
 *
 * Read all the branches so far as the digits of one number in base MIXER. Take away that number as
 * it stood `length` branches ago, moved up `length` places, and the last `length` digits are left.
 * Hardware keeps only the digits and folds them with xor gates, so the digits count as storage. */
#pragma once

#include "signed_counters.h"

enum { HISTORY_ROOM = 2048, DIGIT_BITS = 2 };

struct history {
    uint64_t count, number;
    uint64_t earlier[HISTORY_ROOM]; /* a ring of what `number` has been */
};

/* The last `length` branches, which must be fewer than HISTORY_ROOM. */
struct window {
    uint64_t length, shift;
};

static inline struct window window_new(unsigned length) {
    struct window w = {length, 1};
    for (unsigned i = 0; i < length; i++)
        w.shift *= MIXER;
    return w;
}

/* Its high bits are the well mixed ones. */
static inline uint64_t history_hash(const struct history *h, struct window w) {
    return h->number - h->earlier[(h->count - w.length) % HISTORY_ROOM] * w.shift;
}

/* A digit is the outcome, xor bits made from the address, which tell paths apart. */
static inline void history_push(struct history *h, uint64_t address, bool taken) {
    uint64_t digit = (address * MIXER >> (64 - DIGIT_BITS)) ^ taken;
    h->number = (h->number + digit) * MIXER;
    h->earlier[++h->count % HISTORY_ROOM] = h->number;
}
