/* A statistical corrector (Seznec, 2011) gives TAGE a second opinion. TAGE trusts one counter, even
 * if it has seen little, which is poor on a branch that only leans one way. Here each of several
 * clues chooses a counter, and the counters vote. Some clues are the branch's own past, which
 * unrelated branches do not disturb: so it also learns where a long or busy loop ends. */
#pragma once

#include "history.h"

enum { VOTE_BITS = 6, OWN_BITS = 16, RUN_BITS = 12, GUESS_WEIGHT = 16, NARROW_MARGIN = 64 };
static const unsigned GLOBAL_LENGTHS[] = {4, 10, 22}, OWN_LENGTHS[] = {3, 6, 11, OWN_BITS};
enum { VOTERS = 3 + COUNT_OF(GLOBAL_LENGTHS) + COUNT_OF(OWN_LENGTHS) };

struct own_past {
    uint16_t outcomes; /* the newest is the lowest bit */
    uint16_t run;      /* how often the newest has been repeated */
};

struct corrector {
    int8_t *votes;
    struct own_past *pasts;
    uint64_t vote_count, past_count;
    struct window windows[COUNT_OF(GLOBAL_LENGTHS)];
    /* These pass from predict to update. */
    int8_t *voters[VOTERS];
    struct own_past *past;
    int sum;
};

/* Returns how many bits of the budget it has used. */
static inline uint64_t corrector_init(struct corrector *c, uint64_t budget) {
    c->past_count = budget / 4 / (OWN_BITS + RUN_BITS);
    uint64_t past_bits = c->past_count * (OWN_BITS + RUN_BITS);
    c->vote_count = (budget - past_bits) / VOTE_BITS;
    ZEROED(c->pasts, c->past_count);
    ZEROED(c->votes, c->vote_count);
    for (size_t i = 0; i < COUNT_OF(c->windows); i++)
        c->windows[i] = window_new(GLOBAL_LENGTHS[i]);
    return past_bits + c->vote_count * VOTE_BITS;
}

/* `who` is a hash of the address. TAGE's guess has a vote too, by its confidence of 0 to 3. */
static inline bool corrector_predict(struct corrector *c, const struct history *h, uint64_t who,
                                     bool guess, int confidence) {
    c->past = &c->pasts[place(who, c->past_count)];
    uint64_t clues[VOTERS], *clue = clues;
    /* Twice, since it alone sees a long loop's end, and must then outvote the rest. */
    for (int i = 0; i < 2; i++)
        *clue++ = c->past->run << 1 | (c->past->outcomes & 1);
    *clue++ = confidence << 1 | guess;
    for (size_t i = 0; i < COUNT_OF(OWN_LENGTHS); i++)
        *clue++ = low_bits(c->past->outcomes, OWN_LENGTHS[i]);
    for (size_t i = 0; i < COUNT_OF(GLOBAL_LENGTHS); i++)
        *clue++ = history_hash(h, c->windows[i]) + guess;

    int weight = GUESS_WEIGHT * (confidence + 1), sum = guess ? weight : -weight;
    for (int i = 0; i < VOTERS; i++) {
        c->voters[i] = &c->votes[place(mix(who, i, clues[i]), c->vote_count)];
        sum += 2 * *c->voters[i] + 1; /* so that 0 and -1 weigh the same */
    }
    c->sum = sum;
    return sum >= 0;
}

static inline void corrector_update(struct corrector *c, bool taken) {
    bool wrong_or_narrow = (taken ? c->sum : -c->sum) < NARROW_MARGIN;
    if (wrong_or_narrow)
        for (int i = 0; i < VOTERS; i++)
            nudge(c->voters[i], taken, VOTE_BITS);
    bool repeats = (c->past->outcomes & 1) == taken;
    c->past->run = repeats ? low_bits(c->past->run + 1, RUN_BITS) : 0;
    c->past->outcomes = low_bits(c->past->outcomes << 1 | taken, OWN_BITS);
}
