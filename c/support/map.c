#include "map.h"

#include <stddef.h>

static void grow(struct map *map) {
    struct map old = *map;
    *map = (struct map){.capacity = MAX(2 * old.capacity, 64)};
    map->shift = __builtin_clzll(map->capacity) + 1;
    ZEROED(map->entries, map->capacity);
    for (size_t at = 0; at < old.capacity; at++)
        if (old.entries[at].key_plus_one)
            *map_add(map, old.entries[at].key_plus_one - 1) = old.entries[at].value;
    free(old.entries);
}

/* A small table is kept emptier, so that most searches end at their first entry. */
uint64_t *map_add(struct map *map, uint64_t key) {
    if (4 * map->used >= (map->capacity < 1 << 16 ? 1 : 2) * map->capacity)
        grow(map);
    size_t at = map_home(map, key);
    while (map->entries[at].key_plus_one)
        at = (at + 1) & (map->capacity - 1);
    map->entries[at] = (struct map_entry){key + 1, 0};
    map->used++;
    return &map->entries[at].value;
}

/* Entries that had to pass the removed one move back, so that a search still reaches them. */
void map_remove(struct map *map, uint64_t key) {
    char *value = (char *)map_find(map, key);
    if (!value)
        return;
    size_t mask = map->capacity - 1;
    size_t gap = (struct map_entry *)(value - offsetof(struct map_entry, value)) - map->entries;
    for (size_t at = (gap + 1) & mask; map->entries[at].key_plus_one; at = (at + 1) & mask) {
        size_t home = map_home(map, map->entries[at].key_plus_one - 1);
        if (((at - home) & mask) >= ((at - gap) & mask)) {
            map->entries[gap] = map->entries[at];
            gap = at;
        }
    }
    map->entries[gap].key_plus_one = 0;
    map->used--;
}

void map_clear(struct map *map) {
    free(map->entries);
    *map = (struct map){0};
}
