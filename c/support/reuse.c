#include "reuse.h"

/* Most lines are used again soon. The holes of the latest stretch go into the lowest two tiers at
 * once, and into the others together, when the stretch ends. */
enum { LOW_TIERS = 2, STRETCH = 64 * SIBLINGS * SIBLINGS };

/* Four counters, which one instruction adds to. */
typedef uint32_t four __attribute__((vector_size(16), aligned(4)));

/* Returns the holes of the node's later siblings, and tells its earlier ones of new holes in it. */
INLINE uint32_t visit(uint32_t *tier, size_t node, uint32_t new_holes) {
    static const int32_t all_then_none[2 * SIBLINGS] = {[0 ... SIBLINGS - 1] = -1};
    const four *is_earlier = (const four *)(all_then_none + SIBLINGS - node % SIBLINGS);
    four *siblings = (four *)(tier + node - node % SIBLINGS);
    uint32_t later = tier[node];
    siblings[0] += is_earlier[0] & new_holes, siblings[1] += is_earlier[1] & new_holes;
    return later;
}

static uint64_t visit_high_tiers(struct reuse *r, size_t time, uint32_t new_holes) {
    uint64_t holes = 0, node = time / STRETCH;
    for (uint32_t **tier = r->later_holes + LOW_TIERS; *tier; tier++, node /= SIBLINGS)
        holes += visit(*tier, node, new_holes);
    return holes;
}

/* With `makes_hole`, the moment then becomes a hole itself. */
FAST_POPCOUNT INLINE uint64_t uses_after(struct reuse *r, size_t time, bool makes_hole) {
    size_t word = time / 64;
    uint64_t holes = __builtin_popcountll(r->holes[word] >> time % 64) +
                     visit(r->later_holes[0], word, makes_hole) +
                     visit(r->later_holes[1], word / SIBLINGS, makes_hole);
    r->holes[word] |= (uint64_t)makes_hole << time % 64;
    if (time / STRETCH == r->now / STRETCH)
        r->latest_holes += makes_hole;
    else
        holes += r->latest_holes + visit_high_tiers(r, time, makes_hole);
    return r->now - time - holes;
}

/* Moves the latest uses to the start of a new axis. Its moment 0 stands for never. */
__attribute__((noinline)) static void pack(struct reuse *r) {
    struct reuse old = *r;
    size_t kept = MIN(old.times.used, old.farthest), dropped = old.times.used - kept;
    *r = (struct reuse){.farthest = old.farthest, .times = old.times};
    r->axis = (6 * kept / STRETCH + 2) * STRETCH;
    ZEROED(r->line_at, r->axis);
    ZEROED(r->holes, r->axis / 64);
    for (size_t tier = 0, last = r->axis / 64 - 1; last > 0; tier++, last /= SIBLINGS)
        ZEROED(r->later_holes[tier], last + SIBLINGS);
    for (size_t word = 0, seen = 0; word < old.axis / 64; word++) {
        for (uint64_t uses = ~(old.holes[word] | (word == 0)); uses; uses &= uses - 1) {
            size_t time = 64 * word + __builtin_ctzll(uses);
            uint64_t line = old.line_at[time];
            map_prefetch(&r->times, old.line_at[MIN(time + 16, old.axis)]);
            if (++seen <= dropped)
                map_remove(&r->times, line);
            else
                r->line_at[*map_find(&r->times, line) = ++r->now] = line;
        }
    }
    free(old.line_at), free(old.holes);
    for (uint32_t **tier = old.later_holes; *tier; tier++)
        free(*tier);
}

FAST_POPCOUNT uint64_t reuse_distance(struct reuse *r, uint64_t line) {
    const uint64_t *time = map_find(&r->times, line);
    return time ? uses_after(r, *time, false) : TOO_FAR;
}

FAST_POPCOUNT uint64_t reuse_use(struct reuse *r, uint64_t line) {
    if (RARELY(r->now + 1 >= r->axis))
        pack(r);
    uint64_t *time = map_at(&r->times, line);
    uint64_t distance = *time ? uses_after(r, *time, true) : TOO_FAR;
    if (RARELY((r->now + 1) % STRETCH == 0)) {
        visit_high_tiers(r, r->now, r->latest_holes);
        r->latest_holes = 0;
    }
    r->line_at[ *time = ++r->now] = line;
    return distance;
}
