/* Where the heap blocks lie. A loop that allocates 1,000 rows usually gets them evenly spaced, so
 * they are kept as one series: the first address, the size, the spacing and the count. */
#pragma once

#include "support/memory.h"

/* A line whose blocks take more series than this is given up. */
enum { MOST_SERIES = 64 };

struct block_series {
    uint64_t first, size, spacing, count;
    uint64_t order; /* how many series of any line began before it */
};

/* Of one line. A zeroed one is empty. */
struct block_places {
    struct block_series *series;
    size_t count;
};

static inline bool series_has(const struct block_series *s, uint64_t address, uint64_t size) {
    uint64_t distance = address - s->first;
    return size == s->size && distance <= (s->count - 1) * s->spacing &&
           (distance == 0 || distance % s->spacing == 0);
}

/* A block that is freed and allocated again in the same place is kept once. */
static inline void places_add(struct block_places *p, uint64_t address, uint64_t size,
                              uint64_t *series_begun) {
    if (p->count > MOST_SERIES)
        return;
    for (size_t i = 0; i < p->count; i++)
        if (series_has(&p->series[i], address, size))
            return;
    struct block_series *last = p->count ? &p->series[p->count - 1] : NULL;
    if (last && size == last->size && last->count == 1 && address >= last->first + size)
        last->spacing = address - last->first;
    if (last && size == last->size && address == last->first + last->count * last->spacing)
        last->count++;
    else
        PUSH(p->series, p->count, (struct block_series){address, size, 0, 1, (*series_begun)++});
}
