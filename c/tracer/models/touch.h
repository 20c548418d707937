/* What the models of many LRU caches take: accesses as touches of lines of one size. */
#ifndef TOUCH_H
#define TOUCH_H

#include "cache.h"

/* Which column a miss goes to. */
enum tally { TALLY_READ, TALLY_WRITE, TALLY_FETCH, TALLY_NONE, TALLIES };

/* The line's number, then a flag, then the tally. */
typedef uint64_t touch;

enum {
    TALLY_MASK = 3,
    CONTINUED = 4, /* the next touch is of the same access, which is at most one miss */
    LINE_SHIFT = 3,
};

/* Marks a record from outside the chosen function. */
#define UNCOUNTED (1ull << 63)

static inline enum tally tally_of(record access) {
    static const uint8_t by_top_bits[16] = {
        [READ] = TALLY_READ,   [WRITE] = TALLY_WRITE,   [MODIFY] = TALLY_READ,
        [FETCH] = TALLY_FETCH, [4 ... 15] = TALLY_NONE,
    };
    return by_top_bits[access >> KIND_SHIFT];
}

/* The caller sets the first two fields of a zeroed one. */
struct toucher {
    uint64_t line_shift, smallest_line;
    /* Dropped touches, by how many low bits the two lines that took turns have in common. */
    uint64_t turns[64][TALLIES];
};

/* An access has at most 32 bytes or one line, and a line at least 4. */
#define TOUCH_ROOM(records) (9 * (records) + 4)

/* Leaves out touches that cannot change any LRU cache. Returns the number that remain. */
size_t to_touches(struct toucher *toucher, const record *records, size_t count, touch *touches);

/* The misses among those left out. */
uint64_t dropped_misses(const struct toucher *toucher, uint64_t sets, uint64_t ways, enum tally);

#endif
