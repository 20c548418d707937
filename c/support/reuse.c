#include "reuse.h"

enum { NEAR_WORDS = 8 };

#define FAST_POPCOUNT __attribute__((target("popcnt")))

static void add(struct reuse *r, size_t word, int change) {
    r->settled_marks += change;
    for (size_t node = word + 1; node <= r->axis / 64; node += node & -node)
        r->tree[node] += change;
}

FAST_POPCOUNT static inline uint64_t marks_after(const struct reuse *r, size_t time) {
    size_t word = time / 64;
    uint64_t marks = __builtin_popcountll(r->marks[word] >> time % 64) - 1;
    if (word + 1 < r->settled) {
        marks += r->settled_marks;
        for (size_t node = word + 1; node > 0; node -= node & -node)
            marks -= r->tree[node];
    }
    /* Always as many, since a processor cannot guess where to stop. Later words are empty. */
    const uint64_t *near = r->marks + MAX(word + 1, r->settled);
#pragma GCC unroll 8
    for (int i = 0; i < NEAR_WORDS; i++)
        marks += __builtin_popcountll(near[i]);
    return marks;
}

FAST_POPCOUNT static inline size_t mark(struct reuse *r, uint64_t line) {
    size_t time = ++r->now;
    r->line_at[time] = line;
    r->marks[time / 64] |= 1ull << time % 64;
    if (r->settled + NEAR_WORDS <= time / 64) {
        add(r, r->settled, __builtin_popcountll(r->marks[r->settled]));
        r->settled++;
    }
    return time;
}

FAST_POPCOUNT static void pack(struct reuse *r) {
    struct reuse old = *r;
    size_t kept = MIN(old.times.used, old.farthest), dropped = old.times.used - kept;
    *r = (struct reuse){.farthest = old.farthest, .times = old.times};
    r->axis = (2 * kept / 64 + 256) * 64;
    ZEROED(r->line_at, r->axis);
    ZEROED(r->marks, r->axis / 64 + NEAR_WORDS);
    ZEROED(r->tree, r->axis / 64);
    for (size_t word = 0, seen = 0; word < old.axis / 64; word++) {
        for (uint64_t marks = old.marks[word]; marks; marks &= marks - 1) {
            uint64_t line = old.line_at[64 * word + __builtin_ctzll(marks)];
            if (++seen > dropped)
                *map_find(&r->times, line) = mark(r, line);
            else
                map_remove(&r->times, line);
        }
    }
    free(old.line_at), free(old.marks), free(old.tree);
}

FAST_POPCOUNT uint64_t reuse_distance(const struct reuse *r, uint64_t line) {
    const uint64_t *time = map_find(&r->times, line);
    return time ? marks_after(r, *time) : TOO_FAR;
}

FAST_POPCOUNT uint64_t reuse_use(struct reuse *r, uint64_t line) {
    if (r->now + 1 >= r->axis)
        pack(r);
    uint64_t *time = map_at(&r->times, line), distance = TOO_FAR;
    if (*time) {
        distance = marks_after(r, *time);
        r->marks[*time / 64] &= ~(1ull << *time % 64);
        if (*time / 64 < r->settled)
            add(r, *time / 64, -1);
    }
    *time = mark(r, line);
    return distance;
}
