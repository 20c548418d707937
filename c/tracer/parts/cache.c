#include "cache.h"

void cache_init(struct cache *cache, struct geometry shape, const char *replacement,
                uint64_t seed) {
    uint64_t sets = set_count(shape);
    *cache = (struct cache){.set_mask = sets - 1,
                            .ways = shape.ways,
                            .line_shift = __builtin_ctzll(shape.line),
                            .policy = FIND_KIND(replacement, replacement)};
    if (!cache->policy)
        errx(1, "there is no replacement policy %s", replacement);
    cache->policy_state = cache->policy->make(sets, shape.ways, seed);
    ZEROED(cache->line_plus_one, sets * shape.ways);
    ZEROED(cache->flags, sets * shape.ways);
    ZEROED(cache->latest, sets);
    ZEROED(cache->full_below, sets);
}

static struct leaver empty(struct cache *cache, uint32_t slot) {
    struct leaver left = {true, cache->flags[slot], cache->line_plus_one[slot] - 1};
    if (cache->ways > MOST_SEARCHED_WAYS)
        map_remove(&cache->slots, left.line);
    cache->line_plus_one[slot] = cache->flags[slot] = 0;
    return left;
}

int32_t cache_fill(struct cache *cache, struct use use, struct leaver *evicted) {
    use.set = use.line & cache->set_mask;
    uint32_t first = use.set * cache->ways, *full_below = &cache->full_below[use.set];
    while (*full_below < cache->ways && cache->line_plus_one[first + *full_below])
        ++*full_below;
    if (*full_below < cache->ways) {
        use.way = *full_below;
        *evicted = (struct leaver){0};
    } else {
        use.way = cache->policy->victim(cache->policy_state, use.set);
        *evicted = empty(cache, first + use.way);
    }
    cache->line_plus_one[first + use.way] = use.line + 1;
    if (cache->ways > MOST_SEARCHED_WAYS)
        *map_add(&cache->slots, use.line) = first + use.way;
    cache->latest[use.set] = use.way;
    if (cache->policy->on_fill)
        cache->policy->on_fill(cache->policy_state, &use);
    return first + use.way;
}

struct leaver cache_invalidate(struct cache *cache, uint64_t line) {
    int32_t slot = cache_probe(cache, line);
    if (slot == ABSENT)
        return (struct leaver){0};
    uint32_t set = line & cache->set_mask;
    cache->full_below[set] = MIN(cache->full_below[set], slot - set * cache->ways);
    return empty(cache, slot);
}
