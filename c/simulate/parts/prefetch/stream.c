/* Stream buffers (Jouppi, 1990): queues of consecutive lines beside the cache, so that a wrong
 * guess evicts nothing.
 *
 * When the cache lacks a line that is at the head of a buffer, it takes it from there, which is no
 * miss, and the buffer loads one more. A miss starts the least recently used buffer afresh at the
 * line after it. */
#include "prefetcher.h"

enum { BUFFERS = 4, DEPTH = 4 };

struct streams {
    struct buffer {
        uint64_t head, end; /* it holds the lines from head up to end */
        uint64_t used_at;
        bool receipts[DEPTH];
    } buffers[BUFFERS];
    uint64_t clock;
};

static void *make(void) {
    NEW(struct streams, s);
    return s;
}

static bool supply(void *state, uint64_t line, bool *receipt) {
    struct streams *s = state;
    for (struct buffer *b = s->buffers; b < s->buffers + BUFFERS; b++) {
        if (b->head == line && b->head < b->end) {
            *receipt = b->receipts[b->head++ % DEPTH];
            b->used_at = ++s->clock;
            return true;
        }
    }
    return false;
}

static void on_demand(void *state, struct level *cache, const struct demand *demand) {
    struct streams *s = state;
    if (!demand->first_use)
        return;
    if (demand->missed) {
        struct buffer *oldest = s->buffers;
        for (struct buffer *b = s->buffers; b < s->buffers + BUFFERS; b++)
            if (b->used_at < oldest->used_at)
                oldest = b;
        oldest->head = oldest->end = demand->line + 1;
        oldest->used_at = ++s->clock;
    }
    for (struct buffer *b = s->buffers; b < s->buffers + BUFFERS; b++)
        for (; b->used_at && b->end < b->head + DEPTH; b->end++)
            b->receipts[b->end % DEPTH] = prefetch_aside(cache, b->end);
}

KIND(prefetcher, stream, .make = make, .on_demand = on_demand, .supply = supply);
