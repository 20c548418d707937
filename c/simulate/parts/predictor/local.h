/* Two levels (Yeh and Patt, 1991): a branch's address chooses a record of its own last outcomes,
 * and that pattern chooses a counter. All branches share the counters. */
#pragma once

#include "counters.h"

struct local {
    uint32_t *histories; /* the newest outcome is the lowest bit */
    unsigned address_bits;
    struct counters table;
};

static inline struct local local_new(unsigned history_bits, unsigned address_bits, uint64_t *bits) {
    struct local l = {NULL, address_bits, counters_new(history_bits, PROBABLY_NOT, bits)};
    ZEROED(l.histories, 1ull << address_bits);
    *bits += (uint64_t)history_bits << address_bits;
    return l;
}

static inline bool local_predict(const struct local *l, uint64_t address) {
    return says_yes(l->table, l->histories[low_bits(address, l->address_bits)]);
}

static inline void local_update(const struct local *l, uint64_t address, bool taken) {
    uint32_t *history = &l->histories[low_bits(address, l->address_bits)];
    train(l->table, *history, taken);
    *history = *history << 1 | taken;
}

static inline unsigned local_look(const struct local *l, uint64_t address, struct lookup *found) {
    uint64_t index = low_bits(address, l->address_bits);
    found[0] = (struct lookup){"local histories",
                               true,
                               __builtin_popcountll(l->table.mask),
                               sizeof *l->histories,
                               l->histories,
                               1ull << l->address_bits,
                               index};
    found[1] = counters_lookup("local counters", l->table, l->histories[index]);
    return 2;
}
