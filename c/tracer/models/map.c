#include "map.h"

static void grow(struct map *map) {
    struct map old = *map;
    *map = (struct map){.capacity = MAX(2 * old.capacity, 64)};
    ZEROED(map->entries, map->capacity);
    MAP_EACH(entry, &old) {
        *map_at(map, entry->key_plus_one - 1) = entry->value;
    }
    free(old.entries);
}

uint64_t *map_at(struct map *map, uint64_t key) {
    if (2 * map->used >= map->capacity)
        grow(map);
    for (size_t at = key * GOLDEN_RATIO >> 32;; at++) {
        struct map_entry *entry = &map->entries[at & (map->capacity - 1)];
        if (entry->key_plus_one == 0) {
            entry->key_plus_one = key + 1;
            map->used++;
        }
        if (entry->key_plus_one == key + 1)
            return &entry->value;
    }
}

void map_clear(struct map *map) {
    free(map->entries);
    *map = (struct map){0};
}
