/* A fair sample of a run's accesses, of bounded size, for a picture of addresses against time. */
#pragma once

#include "support/map.h"

enum { MOST_SAMPLES = 12000 };

struct samples {
    struct sample {
        uint64_t time, address;
        uint32_t region, outcome;
    } kept[MOST_SAMPLES];
    size_t count;
    uint64_t offered;
    unsigned halvings;
};

/* An access is kept if its hash is low enough. Taking every n-th would show only one of two arrays
 * that are used in turn. */
static inline bool is_sampled(const struct samples *s, uint64_t time) {
    uint64_t hash = time * GOLDEN_RATIO;
    return ((hash ^ hash >> 29) * GOLDEN_RATIO >> 24 & ((1ull << s->halvings) - 1)) == 0;
}

static inline void samples_offer(struct samples *s, uint64_t address, uint32_t region,
                                 uint32_t outcome) {
    while (s->count == MOST_SAMPLES) {
        s->halvings++;
        s->count = 0;
        for (size_t i = 0; i < MOST_SAMPLES; i++)
            if (is_sampled(s, s->kept[i].time))
                s->kept[s->count++] = s->kept[i];
    }
    if (is_sampled(s, s->offered))
        s->kept[s->count++] = (struct sample){s->offered, address, region, outcome};
    s->offered++;
}
