/* LRU and FIFO again, for sets with too many ways to search for the oldest. A cache takes NAME_wide
 * in place of NAME if there is one.
 *
 * A set's ways stand in a ring, oldest first, so that moving one to the back takes the same time
 * however many there are. */
#include "replacement.h"

struct rings {
    uint32_t ways;
    uint32_t *oldest; /* by set; the newest is the one before it */
    struct link {
        uint32_t before, after;
    } *links;
};

static void *make(uint32_t sets, uint32_t ways, uint64_t seed) {
    NEW(struct rings, r);
    r->ways = ways;
    ZEROED(r->oldest, sets);
    ZEROED(r->links, (size_t)sets * ways);
    return r;
}

static void send_to_back(void *state, const struct use *use) {
    struct rings *r = state;
    struct link *ring = r->links + (size_t)use->set * r->ways;
    uint32_t way = use->way, oldest = r->oldest[use->set];
    /* A set is linked up when it is first used, so that a large cache starts at once. */
    if (ring[0].after == 0)
        for (uint32_t each = 0; each < r->ways; each++)
            ring[each] = (struct link){(each + r->ways - 1) % r->ways, (each + 1) % r->ways};
    if (way == oldest) {
        r->oldest[use->set] = ring[way].after;
        return;
    }
    ring[ring[way].before].after = ring[way].after;
    ring[ring[way].after].before = ring[way].before;
    ring[way] = (struct link){ring[oldest].before, oldest};
    ring[ring[oldest].before].after = way;
    ring[oldest].before = way;
}

static uint32_t victim(void *state, uint32_t set) {
    return ((struct rings *)state)->oldest[set];
}

static void rank(void *state, uint32_t set, uint64_t *of_way) {
    struct rings *r = state;
    const struct link *ring = r->links + (size_t)set * r->ways;
    for (uint32_t place = 0, way = r->oldest[set]; place < r->ways; place++, way = ring[way].after)
        of_way[way] = place;
}

KIND(replacement, lru_wide, .make = make, .on_hit = send_to_back, .on_fill = send_to_back,
     .victim = victim, .ignores_repeats = true, .rank = rank);
KIND(replacement, fifo_wide, .make = make, .on_fill = send_to_back, .victim = victim,
     .ignores_repeats = true, .rank = rank);
