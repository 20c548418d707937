/* One cache, with any textbook policy. With the default policy it is cachegrind's:
 *
 * - addresses are virtual, the set is the line number modulo the sets, and nothing is prefetched;
 * - an access touches each line that it covers, the lowest first, and is at most one miss;
 * - an empty way is filled before anything is evicted. */
#ifndef CACHE_H
#define CACHE_H

#include "../trace.h"
#include "memory.h"

struct geometry {
    uint64_t size, ways, line;
};

static inline uint64_t set_count(struct geometry shape) {
    return shape.size / shape.ways / shape.line;
}

enum replacement { LRU, FIFO, TREE_PLRU, RANDOM };

struct policy {
    enum replacement replacement;
    bool write_through, no_write_allocate;
    uint64_t seed;
};

struct way {
    uint64_t line_plus_one;
    uint32_t owner; /* the caller's label for whoever touched it last */
    bool dirty;
};

struct cache {
    struct policy policy;
    uint64_t set_mask, ways, line_shift, random_state;
    struct way *contents; /* for LRU and FIFO, each set has its next victim last */
    bool *tree;           /* for tree-PLRU: true where the victim is to the right */
};

struct touched {
    bool missed, loaded;
    struct way evicted;
};

struct outcome {
    bool missed, written_through;
    unsigned evictions, writebacks;
};

/* Told about each line of an access. */
typedef void line_observer(uint64_t line, struct touched touched, void *context);

void cache_init(struct cache *cache, struct geometry shape, struct policy policy);
struct outcome cache_access_observed(struct cache *cache, record access, uint32_t owner,
                                     line_observer *observer, void *context);

static inline struct outcome cache_access(struct cache *cache, record access) {
    return cache_access_observed(cache, access, 0, NULL, NULL);
}

/* Cachegrind cuts a helper's large access, such as FXSAVE's, to the smallest line of its three
 * caches. Ordinary accesses have at most 32 bytes, and so has its smallest line. */
static inline record cut_to_line(record access, uint64_t smallest_line) {
    uint64_t size = RECORD_SIZE(access), most = MAX(smallest_line, 32);
    return size > most ? access - ((size - most) << SIZE_SHIFT) : access;
}

#endif
