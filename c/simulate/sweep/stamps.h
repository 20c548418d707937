/* The stacks of stacks.h for up to 128 sets and 16 ways, in AVX2 and without a branch.
 *
 * A stamp is the time of a line's last use, counted in touches. A stack holds not lines but their
 * stamps, newest first: sixteen of 16 bits, one vector.
 * A dictionary gives the line's own last stamp. The lanes with a later stamp are the
 * lines used since, so one comparison gives both the lanes to shift and, lane by lane, whether
 * the touch misses with 1, 2, ... 16 ways. Nothing is searched for. */
#ifndef STAMPS_H
#define STAMPS_H

#include "touch.h"

enum { STAMP_TIERS = 8, STAMP_SETS = 1 << (STAMP_TIERS - 1), STAMP_WAYS = 16 };

struct stamps;

/* NULL if the processor lacks AVX2. Reads and fetches share a tally, so do not mix them. */
struct stamps *stamps_new(void);

/* Keeps, at the front of `touches`, those that a cache of more sets could still miss, and
 * returns their number. Each miss counts `rounds` times; see repeats.h. */
size_t stamps_run(struct stamps *stamps, touch *touches, size_t count, unsigned rounds);

uint64_t stamps_misses(const struct stamps *stamps, uint64_t sets, uint64_t ways, enum tally);

#endif
