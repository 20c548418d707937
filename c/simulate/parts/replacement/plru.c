/* Tree pseudo-LRU, for a power of two of ways. The ways are the leaves of a binary tree, and each
 * inner node points away from the half that was used last. The victim is where they lead. */
#include "replacement.h"

/* Node 1 is the root, node n has the children 2n and 2n + 1, and way w is leaf ways + w. */
struct trees {
    uint32_t ways;
    bool *points_right;
};

static void *make(uint32_t sets, uint32_t ways, uint64_t seed) {
    NEW(struct trees, t);
    t->ways = ways;
    ZEROED(t->points_right, (size_t)sets * ways);
    return t;
}

static void point_away(void *state, const struct use *use) {
    struct trees *t = state;
    bool *points_right = t->points_right + (size_t)use->set * t->ways;
    for (uint32_t node = t->ways + use->way; node > 1; node /= 2)
        points_right[node / 2] = node % 2 == 0;
}

static uint32_t victim(void *state, uint32_t set) {
    struct trees *t = state;
    const bool *points_right = t->points_right + (size_t)set * t->ways;
    uint32_t node = 1;
    while (node < t->ways)
        node = 2 * node + points_right[node];
    return node - t->ways;
}

/* Each miss turns the root round, so the halves take turns, and so do the halves of each half. */
static void rank(void *state, uint32_t set, uint64_t *of_way) {
    struct trees *t = state;
    const bool *points_right = t->points_right + (size_t)set * t->ways;
    for (uint32_t way = 0; way < t->ways; way++) {
        of_way[way] = 0;
        for (uint32_t node = t->ways + way; node > 1; node /= 2)
            of_way[way] = 2 * of_way[way] + (points_right[node / 2] != node % 2);
    }
}

KIND(replacement, plru, .make = make, .on_hit = point_away, .on_fill = point_away, .victim = victim,
     .ignores_repeats = true, .rank = rank);
