/* Loops make the same series of touches again and again. After one round of a series, every LRU
 * cache is as any further round would leave it. So the third round and all later ones miss just as
 * the second does, and need only be counted. */
#ifndef REPEATS_H
#define REPEATS_H

#include "touch.h"

/* Some touches, which end with a first round, and then further rounds that are all alike. */
struct repeat {
    size_t lead, length, rounds;
};

enum { LONGEST_REPEAT = UINT16_MAX }; /* touches, so that its misses fit the sums of stamps.c */

/* A zeroed one is ready. */
struct repeat_finder {
    const touch *latest[256]; /* where a pair of touches was last met, by their hash */
    size_t fruitless;         /* touches searched since the last repeat */
};

/* The first repeat that is worth having. If there is none, all are its lead. */
struct repeat find_repeat(struct repeat_finder *finder, const touch *touches, size_t count);

#endif
