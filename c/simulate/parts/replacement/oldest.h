/* A time for each line, for the policies that evict the oldest. */
#pragma once

#include "replacement.h"

struct times {
    uint32_t ways;
    uint64_t now, *of_line;
};

static inline void times_stamp(struct times *times, size_t slot) {
    times->of_line[slot] = ++times->now;
}

void *times_make(uint32_t sets, uint32_t ways, uint64_t seed);
void times_note_now(void *times, const struct use *use);
uint32_t times_oldest(void *times, uint32_t set);
void times_rank(void *times, uint32_t set, uint64_t *of_way);
