/* Reuse distance: how many other lines were used since this one was. A fully associative LRU
 * cache of n lines hits exactly when the distance is below n.
 *
 * Each line's latest use is a mark on a time axis, a bit a moment, and the distance is the number
 * of marks after it. Near marks are counted a word at a time, and far ones by a Fenwick tree over
 * the words. When the axis is used up the marks are packed, so memory follows the lines, not the
 * time. */
#ifndef REUSE_H
#define REUSE_H

#include "map.h"

#define TOO_FAR UINT64_MAX

struct reuse {
    uint64_t farthest; /* the caller sets this; a distance beyond it may be given as TOO_FAR */
    struct map times;
    uint64_t *line_at, *marks;
    uint32_t *tree; /* counts the marks of the words before `settled` */
    size_t now, axis, settled, settled_marks;
};

uint64_t reuse_distance(const struct reuse *reuse, uint64_t line);
/* Returns the distance, and makes the line the latest. */
uint64_t reuse_use(struct reuse *reuse, uint64_t line);

#endif
