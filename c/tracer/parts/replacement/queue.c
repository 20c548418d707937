#include "queue.h"

void *queues_make(uint32_t sets, uint32_t ways, uint64_t seed) {
    NEW(struct queues, q);
    q->ways = ways;
    ZEROED(q->oldest, sets);
    ZEROED(q->links, (size_t)sets * ways);
    return q;
}

void queues_send_to_back(void *queues, const struct use *use) {
    struct queues *q = queues;
    struct link *ring = q->links + (size_t)use->set * q->ways;
    uint32_t way = use->way, oldest = q->oldest[use->set];
    /* A set is linked up when it is first used, so that a large cache starts at once. */
    if (ring[0].after == 0)
        for (uint32_t each = 0; each < q->ways; each++)
            ring[each] = (struct link){(each + q->ways - 1) % q->ways, (each + 1) % q->ways};
    if (way == oldest) {
        q->oldest[use->set] = ring[way].after;
        return;
    }
    ring[ring[way].before].after = ring[way].after;
    ring[ring[way].after].before = ring[way].before;
    ring[way] = (struct link){ring[oldest].before, oldest};
    ring[ring[oldest].before].after = way;
    ring[oldest].before = way;
}

uint32_t queues_front(void *queues, uint32_t set) {
    return ((struct queues *)queues)->oldest[set];
}
