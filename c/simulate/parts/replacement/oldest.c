#include "oldest.h"

void *times_make(uint32_t sets, uint32_t ways, uint64_t seed) {
    NEW(struct times, t);
    t->ways = ways;
    ZEROED(t->of_line, (size_t)sets * ways);
    return t;
}

void times_note_now(void *state, const struct use *use) {
    struct times *t = state;
    times_stamp(t, use->set * t->ways + use->way);
}

uint32_t times_oldest(void *state, uint32_t set) {
    const struct times *t = state;
    const uint64_t *time = t->of_line + set * t->ways;
    uint64_t earliest = time[0];
    uint32_t oldest = 0;
    for (uint32_t way = 1; way < t->ways; way++) {
        oldest = time[way] < earliest ? way : oldest;
        earliest = MIN(earliest, time[way]);
    }
    return oldest;
}

void times_rank(void *state, uint32_t set, uint64_t *of_way) {
    const struct times *t = state;
    for (uint32_t way = 0; way < t->ways; way++)
        of_way[way] = t->of_line[set * t->ways + way];
}
