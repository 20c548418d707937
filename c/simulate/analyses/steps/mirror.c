#include "mirror.h"

#include <string.h>

struct ranked {
    uint64_t rank;
    uint32_t way;
};

static int first_to_leave(const void *one, const void *other) {
    const struct ranked *a = one, *b = other;
    if (a->rank != b->rank)
        return a->rank < b->rank ? -1 : 1;
    return a->way < b->way ? -1 : 1;
}

/* A line keeps its turn if that still comes after the one before it. So a hit under LRU is one
 * change, however many ways there are. */
static void give_turns(const struct cache *cache, uint32_t set, const struct way *before,
                       struct way *ways) {
    uint64_t ranks[cache->ways];
    struct ranked order[cache->ways];
    uint32_t count = 0, last = 0, previous = 0;
    cache->policy.rank(cache->policy_state, set, ranks);
    for (uint32_t way = 0; way < cache->ways; way++) {
        last = MAX(last, before[way].turn);
        if (ways[way].line_plus_one)
            order[count++] = (struct ranked){ranks[way], way};
    }
    qsort(order, count, sizeof *order, first_to_leave);
    for (uint32_t i = 0; i < count; i++) {
        uint32_t way = order[i].way;
        previous = ways[way].turn = before[way].turn > previous ? before[way].turn : ++last;
    }
}

void mirror_read_set(const struct mirror *m, uint32_t set, struct way *ways) {
    const struct cache *cache = m->cache;
    size_t first = (size_t)set * cache->ways;
    bool has_lines = false;
    for (uint32_t way = 0; way < cache->ways; way++) {
        uint64_t line_plus_one = cache->line_plus_one[first + way];
        ways[way] = (struct way){line_plus_one, 0, cache->flags[first + way] & (DIRTY | UNUSED)};
        if (line_plus_one && m->bus)
            ways[way].flags |= 4 * bus_state(m->bus, m->level->core, line_plus_one - 1);
        has_lines |= line_plus_one != 0;
    }
    if (has_lines && cache->policy.rank)
        give_turns(cache, set, m->now + first, ways);
}

void mirror_open(struct mirror *m) {
    size_t sets = m->cache->set_mask + 1ull, ways = m->cache->ways;
    ZEROED(m->at_start, sets * ways);
    ZEROED(m->now, sets * ways);
    ZEROED(m->is_doubted, sets);
    ZEROED(m->is_shown, sets);
    for (size_t set = 0; set < sets; set++)
        mirror_read_set(m, set, m->at_start + set * ways);
    memcpy(m->now, m->at_start, sets * ways * sizeof *m->now);
}
