/* Belady's optimum (1966): evict the line whose next use is farthest off. No real cache can know
 * that, but none that loads each line that it misses can miss less. Of lines that are never used
 * again, the one in the lowest way goes.
 *
 * The ways are the leaves of a binary tree in which each node has the farthest use below it. */
#include "replacement.h"

/* Node 1 is the root, node n has the children 2n and 2n + 1, and way w is node leaves + w. */
struct trees {
    uint32_t ways, leaves; /* the second is a power of two */
    uint32_t *farthest;
};

static void *make(uint32_t sets, uint32_t ways, uint64_t seed) {
    NEW(struct trees, t);
    t->ways = ways;
    for (t->leaves = 1; t->leaves < ways;)
        t->leaves *= 2;
    ZEROED(t->farthest, (size_t)sets * 2 * t->leaves);
    return t;
}

static void note_next_use(void *state, const struct use *use) {
    struct trees *t = state;
    uint32_t *farthest = t->farthest + (size_t)use->set * 2 * t->leaves,
             node = t->leaves + use->way;
    farthest[node] = use->next_use;
    while ((node /= 2) > 0)
        farthest[node] = MAX(farthest[2 * node], farthest[2 * node + 1]);
}

static uint32_t victim(void *state, uint32_t set) {
    struct trees *t = state;
    const uint32_t *farthest = t->farthest + (size_t)set * 2 * t->leaves;
    uint32_t node = 1;
    while (node < t->leaves)
        node = farthest[2 * node] == farthest[node] ? 2 * node : 2 * node + 1;
    return node - t->leaves;
}

static void rank(void *state, uint32_t set, uint64_t *of_way) {
    struct trees *t = state;
    const uint32_t *farthest = t->farthest + (size_t)set * 2 * t->leaves;
    for (uint32_t way = 0; way < t->ways; way++)
        of_way[way] = UINT32_MAX - farthest[t->leaves + way];
}

KIND(replacement, opt, .make = make, .on_hit = note_next_use, .on_fill = note_next_use,
     .victim = victim, .sees_future = true, .rank = rank);
