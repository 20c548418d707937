/* Counters that say yes from 0 up, in tables of any size, found by a hash. */
#pragma once

#include "predictor.h"

#define MIXER 0x9e3779b97f4a7c15u /* 2^64 over the golden ratio: it stirs every bit upward */

/* Tables share one array, so the table's number goes into the hash with the branch and the clue.
 * The high bits of the result are the well mixed ones. */
static inline uint64_t mix(uint64_t who, unsigned table, uint64_t clue) {
    return (clue ^ (who * (2 * table + 1))) * MIXER;
}

/* Scales a hash's high half down to an index. */
static inline uint64_t place(uint64_t hash, uint64_t size) {
    return (hash >> 32) * size >> 32;
}

static inline void nudge(int8_t *counter, bool up, int bits) {
    int most = (1 << (bits - 1)) - 1;
    *counter = up ? MIN(*counter + 1, most) : MAX(*counter - 1, -most - 1);
}

/* 0 for the two values in the middle. */
static inline int strength(int counter) {
    return counter >= 0 ? counter : -counter - 1;
}
