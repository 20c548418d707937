/* Static re-reference interval prediction (Jaleel and others, 2010), with two bits a line.
 *
 * The bits guess how far off a line's next use is. A new line is guessed to be needed late, so a
 * scan over data that is used once cannot push out lines that have had a hit. */
#include "replacement.h"

enum { SOON = 0, LATE = 2, NEVER = 3 };

struct guesses {
    uint32_t ways;
    uint8_t *of_line;
};

static void *make(uint32_t sets, uint32_t ways, uint64_t seed) {
    NEW(struct guesses, g);
    g->ways = ways;
    ZEROED(g->of_line, (size_t)sets * ways);
    return g;
}

static uint8_t *of_set(struct guesses *g, uint32_t set) {
    return g->of_line + (size_t)set * g->ways;
}

static void on_hit(void *state, const struct use *use) {
    of_set(state, use->set)[use->way] = SOON;
}

static void on_fill(void *state, const struct use *use) {
    of_set(state, use->set)[use->way] = LATE;
}

/* The lowest way that is guessed never to be needed. All age until there is one. */
static uint32_t victim(void *state, uint32_t set) {
    struct guesses *g = state;
    uint8_t *guess = of_set(g, set), *found;
    while (!(found = memchr(guess, NEVER, g->ways)))
        for (uint32_t way = 0; way < g->ways; way++)
            guess[way]++;
    return found - guess;
}

static void rank(void *state, uint32_t set, uint64_t *of_way) {
    struct guesses *g = state;
    for (uint32_t way = 0; way < g->ways; way++)
        of_way[way] = NEVER - of_set(g, set)[way];
}

KIND(replacement, srrip, .make = make, .on_hit = on_hit, .on_fill = on_fill, .victim = victim,
     .rank = rank);
