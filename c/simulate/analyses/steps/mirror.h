/* A copy of one cache as it was last written down, and as it was when the window opened. */
#ifndef MIRROR_H
#define MIRROR_H

#include "rows.h"

struct way {
    uint64_t line_plus_one;
    uint32_t turn; /* of a set's lines, the lowest leaves first; 0 if the policy cannot tell */
    uint8_t flags; /* DIRTY, UNUSED, and four times the line's state on the bus */
};

struct mirror {
    const struct level *level;
    const struct cache *cache; /* the level's own, or its victim buffer */
    const struct bus *bus;     /* if the level is private */
    struct way *at_start, *now;
    bool *is_doubted, *is_shown; /* by set */
};

void mirror_open(struct mirror *mirror);
/* What a set really holds. As few turns as can be differ from those in `now`. */
void mirror_read_set(const struct mirror *mirror, uint32_t set, struct way *ways);

#endif
