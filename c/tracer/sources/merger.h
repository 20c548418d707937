/* Cores take turns in the trace, but run side by side in the machine. This holds their events back,
 * and passes them on in the order of the cores' clocks. Events of one moment keep the trace's
 * order, which is the one that their locks imposed. */
#ifndef MERGER_H
#define MERGER_H

#include "source.h"

struct merger {
    struct consumer consumer;
    struct event *held, *sorted;
    uint32_t *times; /* after `base` */
    size_t count, room;
    uint64_t base;
    uint32_t latest, *starts;
};

struct merger *merger_new(struct consumer consumer);
void merger_grow(struct merger *merger);
/* No later event will be from before this time. */
void merger_release(struct merger *merger, uint64_t horizon);
void merger_finish(struct merger *merger);

/* The tool never lets a core get nearly this far ahead. */
enum { FARTHEST_AHEAD = 1 << 20, MOST_HELD = 1 << 21 };

static inline bool merger_is_sound(const struct merger *m, uint64_t clock) {
    return clock - m->base < FARTHEST_AHEAD && m->count < MOST_HELD;
}

static inline void merger_add(struct merger *m, const struct event *e, unsigned core,
                              uint64_t time) {
    if (m->count == m->room)
        merger_grow(m);
    uint32_t after = time < m->base ? 0 : MIN(time - m->base, FARTHEST_AHEAD);
    m->latest = MAX(m->latest, after);
    m->times[m->count] = after;
    m->held[m->count] = *e;
    m->held[m->count++].core = core;
}

#endif
