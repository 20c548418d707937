/* The separate stretches of memory that one instruction walks. `sum += column[k][i]` walks one for
 * each k. They show where the arrays lie in a block that has been carved into several. */
#pragma once

#include "support/memory.h"

/* A step of up to REACH bytes stays in a stretch. */
enum { REACH = 128, MOST_STRETCHES = 64, SHORTEST_PASS = 16 };

struct stretch {
    uint64_t low, high, latest, misses;
    uint64_t floor, ceiling; /* it may not grow into its neighbours, though it may touch them */
};

/* A zeroed one is empty. Once it has too many, or the instruction jumps about, as in a table,
 * it is no longer kept up. */
struct stretches {
    struct stretch *all;
    size_t count, current;
    uint64_t accesses, searches;
    bool is_irregular;
};

static inline bool goes_on_to(const struct stretch *s, uint64_t address) {
    return address - s->latest + REACH <= 2 * REACH && s->floor <= address && address < s->ceiling;
}

/* Its number, after adding one if need be. */
__attribute__((noinline)) static size_t stretch_for(struct stretches *s, uint64_t address) {
    s->is_irregular = ++s->searches > 4 * MOST_STRETCHES + s->accesses / SHORTEST_PASS;
    for (size_t i = 0; i < s->count; i++)
        if (s->all[i].low <= address && address < s->all[i].high)
            return i;
    for (size_t i = 0; i < s->count; i++)
        if (goes_on_to(&s->all[i], address))
            return i;
    struct stretch added = {address, address, .ceiling = UINT64_MAX};
    for (size_t i = 0; i < s->count; i++) {
        struct stretch *other = &s->all[i];
        if (other->low < address) {
            other->ceiling = MIN(other->ceiling, address);
            added.floor = MAX(added.floor, other->high);
        } else {
            other->floor = MAX(other->floor, address + 1);
            added.ceiling = MIN(added.ceiling, other->low);
        }
    }
    PUSH(s->all, s->count, added);
    s->is_irregular |= s->count > MOST_STRETCHES;
    return s->count - 1;
}

static inline void stretches_add(struct stretches *s, uint64_t address, unsigned size,
                                 bool missed) {
    if (s->is_irregular)
        return;
    s->accesses++;
    if (!s->count || !goes_on_to(&s->all[s->current], address)) {
        size_t next = s->current + 1 < s->count ? s->current + 1 : 0;
        s->current =
            s->count && goes_on_to(&s->all[next], address) ? next : stretch_for(s, address);
    }
    struct stretch *in = &s->all[s->current];
    in->low = MIN(in->low, address), in->high = MAX(in->high, address + size);
    in->latest = address, in->misses += missed;
}
