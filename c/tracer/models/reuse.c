#include "reuse.h"

static void add(struct reuse *r, size_t time, int change) {
    r->marks += change;
    for (; time <= r->axis; time += time & -time)
        r->tree[time] += change;
}

static void mark(struct reuse *r, uint64_t line, uint64_t *time) {
    *time = ++r->now;
    r->line_plus_one_at[r->now] = line + 1;
    add(r, r->now, 1);
}

static void pack(struct reuse *r) {
    struct reuse old = *r;
    size_t dropped = old.marks - MIN(old.marks, old.farthest);
    *r = (struct reuse){.farthest = old.farthest, .axis = 2 * (old.marks - dropped) + 4096};
    map_clear(&old.times);
    free(old.tree);
    ZEROED(r->line_plus_one_at, r->axis);
    ZEROED(r->tree, r->axis);
    for (size_t time = 1, seen = 0; time <= old.now; time++) {
        uint64_t line_plus_one = old.line_plus_one_at[time];
        if (line_plus_one && ++seen > dropped)
            mark(r, line_plus_one - 1, map_at(&r->times, line_plus_one - 1));
    }
    free(old.line_plus_one_at);
}

uint64_t reuse_distance(struct reuse *r, uint64_t line) {
    size_t time = *map_at(&r->times, line), later = r->marks;
    if (time == 0)
        return TOO_FAR;
    for (; time > 0; time -= time & -time)
        later -= r->tree[time];
    return later;
}

void reuse_touch(struct reuse *r, uint64_t line) {
    if (r->now == r->axis)
        pack(r);
    uint64_t *time = map_at(&r->times, line);
    if (*time == r->now && *time)
        return;
    if (*time) {
        r->line_plus_one_at[*time] = 0;
        add(r, *time, -1);
    }
    mark(r, line, time);
}
