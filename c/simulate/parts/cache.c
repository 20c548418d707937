#include "cache.h"

#include <stdio.h>

static const struct replacement *find_policy(const char *name, uint64_t ways) {
    char wide[64];
    snprintf(wide, sizeof wide, "%s_wide", name);
    if (ways > MOST_SEARCHED_WAYS && FIND_KIND(replacement, wide))
        return FIND_KIND(replacement, wide);
    if (!FIND_KIND(replacement, name))
        errx(1, "there is no replacement policy %s", name);
    return FIND_KIND(replacement, name);
}

void cache_init(struct cache *cache, struct geometry shape, const char *replacement,
                uint64_t seed) {
    uint64_t sets = set_count(shape);
    *cache = (struct cache){.set_mask = sets - 1,
                            .ways = shape.ways,
                            .line_shift = __builtin_ctzll(shape.line),
                            .policy = *find_policy(replacement, shape.ways)};
    cache->policy_state = cache->policy.make(sets, shape.ways, seed);
    ZEROED(cache->line_plus_one, sets * shape.ways);
    ZEROED(cache->flags, sets * shape.ways);
    ZEROED(cache->sets, sets);
}

struct leaver cache_invalidate(struct cache *cache, uint64_t line) {
    int32_t slot = cache_probe(cache, line);
    if (slot == ABSENT)
        return (struct leaver){0};
    struct leaver left = {true, cache->flags[slot], line};
    struct set *set = &cache->sets[line & cache->set_mask];
    set->full_below = MIN(set->full_below, slot % cache->ways);
    if (cache_is_latest(cache, line))
        set->latest_plus_one = 0;
    cache->line_plus_one[slot] = cache->flags[slot] = 0;
    map_remove(&cache->slots, line);
    return left;
}
