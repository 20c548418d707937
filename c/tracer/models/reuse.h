/* Reuse distance: how many other lines were touched since this one was. A fully associative LRU
 * cache of n lines hits exactly when the distance is below n.
 *
 * Each line's latest touch is a mark on a time axis, and a Fenwick tree counts the marks after
 * it. When the axis is used up the marks are packed, so memory follows the lines, not the time. */
#ifndef REUSE_H
#define REUSE_H

#include "map.h"

#define TOO_FAR UINT64_MAX

struct reuse {
    uint64_t farthest; /* the caller sets this; a distance beyond it may be given as TOO_FAR */
    struct map times;
    uint64_t *line_plus_one_at;
    uint32_t *tree;
    size_t now, axis, marks;
};

uint64_t reuse_distance(struct reuse *reuse, uint64_t line);
void reuse_touch(struct reuse *reuse, uint64_t line);

#endif
