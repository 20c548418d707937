/* A tag array: which line is in which way of which set. It knows nothing of other caches.
 * Addresses are virtual, and a line's set is its number modulo the sets.
 *
 * A slot is one way of one set, numbered set * ways + way. */
#ifndef CACHE_H
#define CACHE_H

#include "../plan.h"
#include "../support/map.h"
#include "replacement/replacement.h"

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
};

struct cache {
    uint32_t set_mask, ways, line_shift;
    uint64_t *line_plus_one; /* by slot; 0 where it is empty */
    uint8_t *flags;          /* by slot */
    uint32_t *latest;        /* by set: the way that was used last */
    uint32_t *full_below;    /* by set: no way under this one is empty */
    struct map slots;        /* by line, if there are too many ways to search */
    const struct replacement *policy;
    void *policy_state;
};

/* A line that has left a cache, if `is_line`. */
struct leaver {
    bool is_line;
    uint8_t flags;
    uint64_t line;
};

void cache_init(struct cache *cache, struct geometry shape, const char *replacement, uint64_t seed);

/* The line's slot, or ABSENT. Nothing changes. */
static inline int32_t cache_probe(const struct cache *cache, uint64_t line) {
    uint32_t set = line & cache->set_mask, first = set * cache->ways;
    if (cache->line_plus_one[first + cache->latest[set]] == line + 1)
        return first + cache->latest[set];
    if (cache->ways > MOST_SEARCHED_WAYS) {
        const uint64_t *slot = map_find(&cache->slots, line);
        return slot ? (int32_t)*slot : ABSENT;
    }
    /* Every way is looked at, since a processor cannot guess where a search would stop. */
    int32_t found = ABSENT;
    for (uint32_t slot = first; slot < first + cache->ways; slot++)
        found = cache->line_plus_one[slot] == line + 1 ? (int32_t)slot : found;
    return found;
}

/* Tells the policy of a hit. The caller of this and the next leaves `set` and `way` to them. */
static inline void cache_hit(struct cache *cache, int32_t slot, struct use use) {
    use.set = use.line & cache->set_mask;
    use.way = slot - use.set * cache->ways;
    if (use.way == cache->latest[use.set] && cache->policy->ignores_repeats)
        return;
    cache->latest[use.set] = use.way;
    if (cache->policy->on_hit)
        cache->policy->on_hit(cache->policy_state, &use);
}

/* Loads a line that is absent, with no flags, and returns its slot. */
int32_t cache_fill(struct cache *cache, struct use use, struct leaver *evicted);
struct leaver cache_invalidate(struct cache *cache, uint64_t line);

#endif
