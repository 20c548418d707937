#include "cache.h"

#include <string.h>

#include "map.h"

void cache_init(struct cache *cache, struct geometry shape, struct policy policy) {
    *cache = (struct cache){.policy = policy,
                            .set_mask = set_count(shape) - 1,
                            .ways = shape.ways,
                            .line_shift = __builtin_ctzll(shape.line),
                            .random_state = policy.seed};
    ZEROED(cache->contents, shape.size / shape.line);
    ZEROED(cache->tree, shape.size / shape.line);
}

/* SplitMix64. */
static uint64_t next_random(uint64_t *state) {
    uint64_t z = *state += GOLDEN_RATIO;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9;
    z = (z ^ z >> 27) * 0x94d049bb133111eb;
    return z ^ z >> 31;
}

/* The tree is a heap: node 1 is the root, and way w is leaf ways + w. */
static uint64_t victim(struct cache *cache, const bool *tree) {
    if (cache->policy.replacement == RANDOM)
        return next_random(&cache->random_state) % cache->ways;
    if (cache->policy.replacement != TREE_PLRU)
        return cache->ways - 1;
    uint64_t node = 1;
    while (node < cache->ways)
        node = 2 * node + tree[node];
    return node - cache->ways;
}

static inline struct touched touch(struct cache *cache, uint64_t line, enum record_kind kind,
                                   uint32_t owner) {
    uint64_t first = (line & cache->set_mask) * cache->ways, at = 0;
    struct way *set = cache->contents + first;
    while (at < cache->ways && set[at].line_plus_one != line + 1 && set[at].line_plus_one)
        at++;

    struct touched touched = {.missed = at == cache->ways || !set[at].line_plus_one};
    if (touched.missed) {
        if (kind == WRITE && cache->policy.no_write_allocate)
            return touched;
        if (at == cache->ways)
            at = victim(cache, cache->tree + first);
        touched.loaded = true;
        touched.evicted = set[at];
        set[at] = (struct way){.line_plus_one = line + 1};
    }
    set[at].owner = owner;
    set[at].dirty |= (kind == WRITE || kind == MODIFY) && !cache->policy.write_through;

    enum replacement replacement = cache->policy.replacement;
    if (at > 0 && (replacement == LRU || (replacement == FIFO && touched.missed))) {
        struct way used = set[at];
        memmove(set + 1, set, at * sizeof *set);
        set[0] = used;
    } else if (replacement == TREE_PLRU) {
        for (uint64_t node = cache->ways + at; node > 1; node /= 2)
            cache->tree[first + node / 2] = node % 2 == 0;
    }
    return touched;
}

struct outcome cache_access_observed(struct cache *cache, record access, uint32_t owner,
                                     line_observer *observer, void *context) {
    enum record_kind kind = RECORD_KIND(access);
    uint64_t address = RECORD_ADDRESS(access);
    uint64_t last = (address + RECORD_SIZE(access) - 1) >> cache->line_shift;
    struct outcome outcome = {.written_through =
                                  cache->policy.write_through && (kind == WRITE || kind == MODIFY)};
    for (uint64_t line = address >> cache->line_shift; line <= last; line++) {
        struct touched touched = touch(cache, line, kind, owner);
        outcome.missed |= touched.missed;
        outcome.written_through |= touched.missed && !touched.loaded;
        outcome.evictions += touched.evicted.line_plus_one != 0;
        outcome.writebacks += touched.evicted.dirty;
        if (observer)
            observer(line, touched, context);
    }
    return outcome;
}
