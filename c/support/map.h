/* A growing hash table from 64-bit keys to 64-bit values. A zeroed one is empty. */
#pragma once

#include "memory.h"

struct map {
    struct map_entry {
        uint64_t key_plus_one, value;
    } *entries;
    size_t capacity, used;
    unsigned shift; /* leaves as many bits of a hash as the capacity takes */
};

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ull

static inline size_t map_home(const struct map *map, uint64_t key) {
    return key * GOLDEN_RATIO >> map->shift;
}

/* Starts loading what a search for the key will read. In a large map, that takes most of the time.
 */
static inline void map_prefetch(const struct map *map, uint64_t key) {
    if (map->capacity)
        __builtin_prefetch(map->entries + map_home(map, key));
}

/* The key's value, or NULL. The pointer holds until a key is added or removed. */
static inline uint64_t *map_find(const struct map *map, uint64_t key) {
    if (map->capacity == 0)
        return NULL;
    for (size_t at = map_home(map, key);; at = (at + 1) & (map->capacity - 1)) {
        if (RARELY(map->entries[at].key_plus_one == 0))
            return NULL;
        if (map->entries[at].key_plus_one == key + 1)
            return &map->entries[at].value;
    }
}

uint64_t *map_add(struct map *map, uint64_t key);

/* The key's value, added as 0 if it is new. */
static inline uint64_t *map_at(struct map *map, uint64_t key) {
    uint64_t *value = map_find(map, key);
    return value ? value : map_add(map, key);
}

void map_remove(struct map *map, uint64_t key);
void map_clear(struct map *map);

#define MAP_EACH(entry, map)                                                                       \
    for (struct map_entry *entry = (map)->entries;                                                 \
         entry && entry != (map)->entries + (map)->capacity; entry++)                              \
        if (entry->key_plus_one)
