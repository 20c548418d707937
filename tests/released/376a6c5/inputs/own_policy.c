/* First in, first out as an own part: profile run aes --replacement fifo.c */
#include <stdlib.h>

#include "missrate.h"

static uint32_t way_count;
static uint64_t now, *loaded_at;

void start(uint32_t sets, uint32_t ways) {
    way_count = ways;
    loaded_at = calloc(sets * ways, sizeof *loaded_at);
}

void on_fill(uint32_t set, uint32_t way, uint64_t line, uint64_t instruction) {
    loaded_at[set * way_count + way] = ++now;
}

uint32_t victim(uint32_t set) {
    const uint64_t *times = &loaded_at[set * way_count];
    uint32_t oldest = 0;
    for (uint32_t way = 1; way < way_count; way++)
        if (times[way] < times[oldest])
            oldest = way;
    return oldest;
}
