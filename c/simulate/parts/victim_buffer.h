/* A victim buffer (Jouppi, 1990): a few lines beside a cache, any line in any place. It takes what
 * the cache evicts, and lets the oldest go. A line that the cache asks for again moves back. */
#pragma once

#include "cache.h"

static inline struct cache *victim_buffer_new(uint64_t lines, uint64_t line) {
    NEW(struct cache, buffer);
    cache_init(buffer, (struct geometry){lines * line, lines, line}, "fifo", 0);
    return buffer;
}

/* Returns the line that makes room. */
static inline struct leaver victim_buffer_put(struct cache *buffer, struct leaver evicted) {
    struct leaver oldest;
    buffer->flags[cache_fill(buffer, (struct use){.line = evicted.line}, &oldest)] = evicted.flags;
    return oldest;
}
