/* A table of two-bit saturating counters. It takes two wrong guesses to change a firm one's mind.
 */
#pragma once

#include "predictor.h"

/* Not a char, which C lets stand for any other variable: the compiler would read them all again. */
typedef enum __attribute__((packed)) { SURELY_NOT, PROBABLY_NOT, PROBABLY, SURELY } two_bits;

struct counters {
    two_bits *each;
    uint64_t mask;
};

static inline struct counters counters_new(unsigned index_bits, two_bits start, uint64_t *bits) {
    struct counters table = {.mask = low_bits(UINT64_MAX, index_bits)};
    ZEROED(table.each, table.mask + 1);
    for (uint64_t i = 0; i <= table.mask; i++)
        table.each[i] = start;
    *bits += 2 * (table.mask + 1);
    return table;
}

/* Only the index's low bits count. */
static inline bool says_yes(struct counters table, uint64_t index) {
    return table.each[index & table.mask] >= PROBABLY;
}

static inline void train(struct counters table, uint64_t index, bool yes) {
    static const two_bits next[2][4] = {{SURELY_NOT, SURELY_NOT, PROBABLY_NOT, PROBABLY},
                                        {PROBABLY_NOT, PROBABLY, SURELY, SURELY}};
    two_bits *counter = &table.each[index & table.mask];
    *counter = next[yes][*counter];
}

static inline struct lookup counters_lookup(const char *name, struct counters table,
                                            uint64_t index) {
    return (struct lookup){name, false, 2, 1, table.each, table.mask + 1, index & table.mask};
}
