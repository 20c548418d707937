/* Every LRU cache of one line size at once (Mattson and others, 1970; Hill and Smith, 1989).
 *
 * Each set keeps its lines in order of last use. A line found at depth d misses in every cache
 * with those sets and at most d ways. Doubling the sets only splits them, so a line on top of its
 * stack is on top at every higher tier too, and the work stops there.
 *
 * Say the lines 0, 1, 2 and then 0 again are used. Before that last use the stacks are, top first:
 *
 *     1 set     [2 1 0]          0 is at depth 2: a miss with 1 or 2 ways, a hit with 3 or more
 *     2 sets    [2 0] [1]        depth 1: a miss only if direct-mapped
 *     4 sets    [0] [1] [2] []   on top: a hit, here and with any more sets */
#include "models.h"

void stacks_want(struct stacks *s, uint64_t sets, uint64_t ways) {
    struct stack_tier *tier = s->tier, *end = s->tier + s->tiers;
    while (tier < end && tier->sets < sets)
        tier++;
    if (tier == end || tier->sets != sets) {
        memmove(tier + 1, tier, (end - tier) * sizeof *tier);
        *tier = (struct stack_tier){.sets = sets};
        s->tiers++;
    }
    if (ways > tier->depth) {
        free(tier->lines_plus_one);
        free(tier->found_at);
        tier->depth = ways;
        ZEROED(tier->lines_plus_one, sets * ways);
        ZEROED(tier->found_at, ways + 1);
    }
}

/* Returns the depth at which the line was, or the stack's depth if it was not there. */
static inline uint64_t move_to_top(const struct stack_tier *tier, uint64_t line) {
    uint64_t depth = tier->depth, carried = line + 1, at = 0;
    uint64_t *stack = tier->lines_plus_one + (line & (tier->sets - 1)) * depth;
    for (; at < depth; at++) {
        uint64_t displaced = stack[at];
        stack[at] = carried;
        if (displaced == line + 1)
            break;
        carried = displaced;
    }
    return at;
}

static const touch *run_straddling(struct stacks *s, const touch *piece, unsigned rounds) {
    uint64_t deepest[MOST_TIERS] = {0};
    for (;; piece++) {
        for (unsigned k = 0; k < s->tiers; k++) {
            uint64_t depth = move_to_top(&s->tier[k], *piece >> LINE_SHIFT);
            deepest[k] = MAX(deepest[k], depth);
        }
        if (!(*piece & CONTINUED))
            break;
    }
    for (unsigned k = 0; k < s->tiers; k++)
        s->tier[k].found_at[deepest[k]][*piece & TALLY_MASK] += rounds;
    return piece;
}

void stacks_run(struct stacks *s, const touch *touches, size_t count, unsigned rounds) {
    const struct stack_tier *end = s->tier + s->tiers;
    for (const touch *t = touches; s->tiers && t < touches + count; t++) {
        if (*t & CONTINUED) {
            t = run_straddling(s, t, rounds);
            continue;
        }
        for (const struct stack_tier *tier = s->tier; tier < end; tier++) {
            uint64_t depth = move_to_top(tier, *t >> LINE_SHIFT);
            if (depth == 0)
                break;
            tier->found_at[depth][*t & TALLY_MASK] += rounds;
        }
    }
}

uint64_t stacks_misses(const struct stacks *s, uint64_t sets, uint64_t ways, enum tally tally) {
    const struct stack_tier *tier = s->tier;
    uint64_t misses = 0;
    while (tier->sets != sets)
        tier++;
    for (uint64_t depth = ways; depth <= tier->depth; depth++)
        misses += tier->found_at[depth][tally];
    return misses;
}
