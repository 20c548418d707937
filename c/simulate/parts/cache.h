/* A tag array: which line is in which way of which set. It knows nothing of other caches.
 * Addresses are virtual, and a line's set is its number modulo the sets.
 *
 * A slot is one way of one set, numbered set * ways + way. */
#ifndef CACHE_H
#define CACHE_H

#include "replacement/oldest.h"
#include "support/map.h"
#include "support/plan.h"

struct geometry {
    uint64_t size, ways, line;
};

static inline struct geometry geometry_of(const struct description *d) {
    return (struct geometry){number_of(d, "size"), number_of(d, "ways"), number_of(d, "line")};
}

static inline uint64_t set_count(struct geometry shape) {
    return shape.size / shape.ways / shape.line;
}

enum { ABSENT = -1, MOST_SEARCHED_WAYS = 32 };

/* What is known of a line besides its number. */
enum line_flags {
    DIRTY = 1,
    UNUSED = 2,           /* prefetched, and not yet asked for */
    COUNTED_PREFETCH = 4, /* by a prefetch that was counted */
    MAY_READ = 8,         /* with several cores: a read needs nothing of the bus */
    MAY_WRITE = 16,
};

struct cache {
    uint32_t set_mask, ways, line_shift;
    uint64_t *line_plus_one; /* by slot; 0 where it is empty */
    uint16_t *flags;         /* by slot */
    struct set {
        uint64_t latest_plus_one; /* the line that was used last, while it is there */
        uint32_t latest_slot;
        uint32_t full_below; /* no way under this one is empty */
    } *sets;
    struct map slots;        /* by line, if there are too many ways to search */
    struct replacement policy;
    void *policy_state;
};

/* A line that has left a cache, if `is_line`. */
struct leaver {
    bool is_line;
    uint16_t flags;
    uint64_t line;
};

void cache_init(struct cache *cache, struct geometry shape, const char *replacement, uint64_t seed);

INLINE bool cache_is_latest(const struct cache *cache, uint64_t line) {
    return cache->sets[line & cache->set_mask].latest_plus_one == line + 1;
}

/* The line's slot, or ABSENT. Nothing changes. */
INLINE int32_t cache_probe(const struct cache *cache, uint64_t line) {
    uint32_t set = line & cache->set_mask, first = set * cache->ways;
    const uint64_t *tags = cache->line_plus_one;
    /* The way that was used last is a good guess among many, but a coin's toss between two. A
     * processor loses more on a wrong guess than on looking at every way. */
    if (cache->ways == 2) {
        uint32_t slot = first + (tags[first + 1] == line + 1);
        return tags[slot] == line + 1 ? (int32_t)slot : ABSENT;
    }
    if (cache_is_latest(cache, line))
        return cache->sets[set].latest_slot;
    if (cache->ways > MOST_SEARCHED_WAYS) {
        const uint64_t *slot = map_find(&cache->slots, line);
        return slot ? (int32_t)*slot : ABSENT;
    }
    int32_t found = ABSENT;
#pragma GCC unroll 8
    for (size_t slot = first; slot < (size_t)first + cache->ways; slot++)
        found = tags[slot] == line + 1 ? (int32_t)slot : found;
    return found;
}

/* Naming LRU's hook lets the compiler put its one store here, in place of a call. */
INLINE void tell_policy(struct cache *cache, void (*hook)(void *, const struct use *),
                        struct use *use) {
    if (__builtin_expect(hook == times_note_now, true))
        times_note_now(cache->policy_state, use);
    else if (hook)
        hook(cache->policy_state,
             &(struct use){use->set, use->way, use->line, use->instruction, use->next_use});
}

/* Tells the policy of a hit. The caller of this and the next leaves `set` and `way` to them. */
INLINE void cache_hit(struct cache *cache, int32_t slot, struct use *use) {
    use->set = use->line & cache->set_mask;
    use->way = slot - use->set * cache->ways;
    if (cache->ways > 2 && cache_is_latest(cache, use->line) && cache->policy.ignores_repeats)
        return;
    cache->sets[use->set].latest_plus_one = use->line + 1;
    cache->sets[use->set].latest_slot = slot;
    tell_policy(cache, cache->policy.on_hit, use);
}

/* Loads a line that is absent, with no flags, and returns its slot. */
INLINE int32_t cache_fill(struct cache *cache, struct use *use, struct leaver *evicted) {
    uint32_t set = use->set = use->line & cache->set_mask, first = set * cache->ways;
    uint32_t way = cache->sets[set].full_below;
    while (way < cache->ways && cache->line_plus_one[first + way])
        cache->sets[set].full_below = ++way;
    evicted->is_line = way == cache->ways;
    if (evicted->is_line)
        way = cache->policy.victim(cache->policy_state, set);
    evicted->line = cache->line_plus_one[first + way] - 1;
    evicted->flags = cache->flags[first + way];
    if (cache->ways > MOST_SEARCHED_WAYS) {
        if (evicted->is_line)
            map_remove(&cache->slots, evicted->line);
        *map_add(&cache->slots, use->line) = first + way;
    }
    cache->line_plus_one[first + way] = use->line + 1;
    cache->flags[first + way] = 0;
    cache->sets[set].latest_plus_one = use->line + 1;
    cache->sets[set].latest_slot = first + (use->way = way);
    tell_policy(cache, cache->policy.on_fill, use);
    return first + way;
}

struct leaver cache_invalidate(struct cache *cache, uint64_t line);

#endif
