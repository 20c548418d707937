/* Four ways to simulate many caches of one line size at once. Each is explained in its own file. */
#pragma once

#include "touch.h"

/* A tier is the stacks of all the sets, for one number of sets. */
enum { MOST_TIERS = 25 };

struct stacks {
    unsigned tiers;
    struct stack_tier {
        uint64_t sets, depth;
        uint64_t *lines_plus_one;
        uint64_t (*found_at)[TALLIES];
    } tier[MOST_TIERS];
};

/* Called for each cache, on a zeroed structure, before the first touch. */
void stacks_want(struct stacks *stacks, uint64_t sets, uint64_t ways);
/* Each miss counts `rounds` times; see touch.h. */
void stacks_run(struct stacks *stacks, const touch *touches, size_t count, unsigned rounds);
uint64_t stacks_misses(const struct stacks *stacks, uint64_t sets, uint64_t ways, enum tally);

enum { STAMP_TIERS = 8, STAMP_SETS = 1 << (STAMP_TIERS - 1), STAMP_WAYS = 16 };

/* NULL if the processor lacks AVX2. Reads and fetches share a tally, so do not mix them. */
struct stamps *stamps_new(void);
/* Keeps, at the front of `touches`, those that a cache of more sets could still miss, and
 * returns their number. Each miss counts `rounds` times; see touch.h. */
size_t stamps_run(struct stamps *stamps, touch *touches, size_t count, unsigned rounds);
uint64_t stamps_misses(const struct stamps *stamps, uint64_t sets, uint64_t ways, enum tally);

/* A set's dirty bits fill a lane, and every line that any cache holds takes a lane in each. */
enum { QUEUE_WAYS = 32, QUEUE_LINES = 1 << 13 };

struct queues *queues_new(uint64_t line, uint64_t smallest_line);
/* Each run brings `counts` up to date. All caches must be added before the first. */
void queues_add(struct queues *queues, struct geometry shape, struct cache_counts *counts);
void queues_run(struct queues *queues, const record *records, size_t count);

/* `level` describes their policy. */
struct holders *holders_new(const struct description *level, uint64_t line, uint64_t smallest_line);
/* Each run brings `counts` up to date. */
void holders_add(struct holders *holders, struct geometry shape, struct cache_counts *counts);
void holders_run(struct holders *holders, const record *records, size_t count);
