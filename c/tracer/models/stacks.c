#include "stacks.h"

#include <string.h>

void stacks_want(struct stacks *s, uint64_t sets, uint64_t ways) {
    struct level *level = s->level, *end = s->level + s->levels;
    while (level < end && level->sets < sets)
        level++;
    if (level == end || level->sets != sets) {
        memmove(level + 1, level, (end - level) * sizeof *level);
        *level = (struct level){.sets = sets};
        s->levels++;
    }
    if (ways > level->depth) {
        free(level->lines_plus_one);
        free(level->found_at);
        level->depth = ways;
        ZEROED(level->lines_plus_one, sets * ways);
        ZEROED(level->found_at, ways + 1);
    }
}

/* Returns the depth at which the line was, or the stack's depth if it was not there. */
static inline uint64_t move_to_top(const struct level *level, uint64_t line) {
    uint64_t depth = level->depth, carried = line + 1, at = 0;
    uint64_t *stack = level->lines_plus_one + (line & (level->sets - 1)) * depth;
    for (; at < depth; at++) {
        uint64_t displaced = stack[at];
        stack[at] = carried;
        if (displaced == line + 1)
            break;
        carried = displaced;
    }
    return at;
}

static const touch *run_straddling(struct stacks *s, const touch *piece) {
    uint64_t deepest[MOST_LEVELS] = {0};
    for (;; piece++) {
        for (unsigned k = 0; k < s->levels; k++) {
            uint64_t depth = move_to_top(&s->level[k], *piece >> LINE_SHIFT);
            deepest[k] = MAX(deepest[k], depth);
        }
        if (!(*piece & CONTINUED))
            break;
    }
    for (unsigned k = 0; k < s->levels; k++)
        s->level[k].found_at[deepest[k]][*piece & TALLY_MASK]++;
    return piece;
}

void stacks_run(struct stacks *s, const touch *touches, size_t count) {
    const struct level *end = s->level + s->levels;
    for (const touch *t = touches; s->levels && t < touches + count; t++) {
        if (*t & CONTINUED) {
            t = run_straddling(s, t);
            continue;
        }
        for (const struct level *level = s->level; level < end; level++) {
            uint64_t depth = move_to_top(level, *t >> LINE_SHIFT);
            if (depth == 0)
                break;
            level->found_at[depth][*t & TALLY_MASK]++;
        }
    }
}

uint64_t stacks_misses(const struct stacks *s, uint64_t sets, uint64_t ways, enum tally tally) {
    const struct level *level = s->level;
    uint64_t misses = 0;
    while (level->sets != sets)
        level++;
    for (uint64_t depth = ways; depth <= level->depth; depth++)
        misses += level->found_at[depth][tally];
    return misses;
}
