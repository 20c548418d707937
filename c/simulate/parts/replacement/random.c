/* Any way: the next number of SplitMix64, modulo the ways. All sets share one generator. */
#include "replacement.h"

struct generator {
    uint64_t state;
    uint32_t ways;
};

static void *make(uint32_t sets, uint32_t ways, uint64_t seed) {
    NEW(struct generator, g);
    *g = (struct generator){seed, ways};
    return g;
}

static uint32_t victim(void *state, uint32_t set) {
    struct generator *g = state;
    uint64_t z = g->state += 0x9e3779b97f4a7c15;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return (z ^ z >> 31) % g->ways;
}

KIND(replacement, random, .make = make, .victim = victim, .ignores_repeats = true);
