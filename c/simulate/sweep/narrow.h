/* A record has 48 bits for its address, and a trace file may use 64. No cache's set depends on more
 * than the low 30, so the high ones only have to tell lines apart, and can be renumbered. */
#ifndef NARROW_H
#define NARROW_H

#include "support/map.h"

enum { KEPT_BITS = 30, PROGRAM_BITS = 47 }; /* a program's own addresses are left as they are */

/* A zeroed one is ready. */
struct narrower {
    struct map numbers;
};

static inline uint64_t narrow(struct narrower *n, uint64_t address, unsigned size) {
    uint64_t last = address + size - 1;
    if (last >> PROGRAM_BITS == 0)
        return address;
    uint64_t *number = map_at(&n->numbers, address >> KEPT_BITS);
    if (*number == 0)
        *number = (1ull << (PROGRAM_BITS - KEPT_BITS)) + n->numbers.used;
    if (*number >> (PROGRAM_BITS + 1 - KEPT_BITS) || (address ^ last) >> KEPT_BITS)
        errx(EXIT_BAD_INPUT, "a sweep takes addresses from 2^47 up only within 131,071 different "
                             "GiB, and no access from one into another. `profile run` takes any");
    return *number << KEPT_BITS | (address & ((1ull << KEPT_BITS) - 1));
}

#endif
