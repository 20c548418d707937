/* A growing hash table from 64-bit keys to 64-bit values. A zeroed one is empty. */
#ifndef MAP_H
#define MAP_H

#include "memory.h"

struct map {
    struct map_entry {
        uint64_t key_plus_one, value;
    } *entries;
    size_t capacity, used;
};

#define GOLDEN_RATIO 0x9e3779b97f4a7c15ull

/* The key's value, added as 0 if it is new. The pointer holds until the next key is added. */
uint64_t *map_at(struct map *map, uint64_t key);
void map_clear(struct map *map);

#define MAP_EACH(entry, map)                                                                       \
    for (struct map_entry *entry = (map)->entries; entry != (map)->entries + (map)->capacity;      \
         entry++)                                                                                  \
        if (entry->key_plus_one)

#endif
