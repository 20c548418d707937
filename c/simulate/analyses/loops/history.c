/* Finds whether the order of a nest's iterations matters. Each cell of memory holds a hash of the
 * writes that it has had, in their order. Every access adds that to a sum, mixed with which access
 * it is. The sum changes if a write has changed places with another access to the same cell. */
#include "nest.h"
#include "support/map.h"

enum { PAGE_CELLS = 1024, MOST_PAGES = 1 << 16 };

/* A cell that is written in every iteration is a counter or a sum, which the runner judges from the
 * source. Here it only must not be an element of one of the arrays too. */
#define SCALAR UINT32_MAX

struct history {
    const struct nest *nest;
    unsigned band, cell_shift;
    struct map pages;
    uint64_t sum;
    bool is_too_large, shares_scalar;
};

static uint64_t mixed(uint64_t hash, uint64_t number) {
    hash = (hash + number + 1) * GOLDEN_RATIO;
    return hash ^ hash >> 29;
}

static uint32_t *cell_at(struct history *h, uint64_t cell) {
    static uint32_t spare;
    if ((h->is_too_large |= h->pages.used > MOST_PAGES))
        return &spare;
    uint64_t *page = map_at(&h->pages, cell / PAGE_CELLS);
    if (!*page)
        *page = (uintptr_t)present(calloc(PAGE_CELLS, sizeof(uint32_t)));
    return (uint32_t *)*page + cell % PAGE_CELLS;
}

#define EACH_CELL(cell, h, address, size)                                                          \
    for (uint64_t cell = (address) >> (h)->cell_shift;                                             \
         cell < ((address) + (size)) >> (h)->cell_shift; cell++)

static void take(void *state, const struct stream *s, uint64_t address, const uint64_t *index) {
    struct history *h = state;
    uint64_t which = s - h->nest->streams;
    unsigned innermost = s->is_between ? s->loop : MAX(s->loop, h->band - 1);
    for (unsigned loop = 0; loop <= innermost; loop++)
        which = mixed(which * MOST_TRIPS, index[loop]);
    EACH_CELL(cell, h, address, s->event.size) {
        uint32_t *writes = cell_at(h, cell);
        if (*writes == SCALAR) {
            h->shares_scalar |= s->moves;
            continue;
        }
        uint64_t seen = mixed(which, *writes);
        h->sum += seen;
        if (is_write(&s->event))
            *writes = seen >> 33;
    }
}

/* The least step of a loop's offsets, or 0 unless they all go the same way. */
static uint64_t least_step(const struct stream *s, unsigned loop) {
    const uint64_t *offsets = s->offsets[loop];
    int64_t least = INT64_MAX, way = (int64_t)offsets[s->known[loop] - 1] < 0 ? -1 : 1;
    for (size_t i = 1; i < s->known[loop]; i++)
        least = MIN(least, way * (int64_t)(offsets[i] - offsets[i - 1]));
    return MAX(least, 0);
}

/* As c[i][j] does in a product: only one loop returns to an element, so no order of the loops can
 * reorder its accesses. Each other loop must step past all that those with shorter steps cover. */
static bool has_elements_to_itself(const struct nest *nest, const struct stream *s) {
    unsigned returning = 0;
    for (unsigned loop = 0; loop < nest->depth; loop++) {
        if (!s->moves_with[loop]) {
            returning++;
            continue;
        }
        uint64_t step = least_step(s, loop), covered = s->event.size;
        for (unsigned other = 0; other < nest->depth; other++)
            if (other != loop && s->moves_with[other] && least_step(s, other) <= step)
                covered += llabs((int64_t)s->offsets[other][s->known[other] - 1]);
        if (step < covered)
            return false;
    }
    return returning <= 1;
}

static bool are_alike(const struct stream *s, const struct stream *other) {
    for (unsigned loop = 0; loop < MOST_LOOPS; loop++)
        if (s->moves_with[loop] != other->moves_with[loop] ||
            (s->moves_with[loop] &&
             memcmp(s->offsets[loop], other->offsets[loop], s->known[loop] * sizeof(uint64_t))))
            return false;
    return s->event.address == other->event.address && s->event.size == other->event.size;
}

/* The streams that may meet a write that moves, or that move and may meet a write. */
static uint64_t streams_that_matter(const struct nest *nest) {
    uint64_t chosen = 0;
    EACH_STREAM(s, nest) {
        EACH_STREAM(other, nest) {
            if ((is_write(&s->event) || is_write(&other->event)) && (s->moves || other->moves) &&
                s->low < other->high && other->low < s->high &&
                !(are_alike(s, other) && has_elements_to_itself(nest, s)))
                chosen |= 1ull << (s - nest->streams);
        }
    }
    return chosen;
}

/* A cell is as large as can be, so that no access covers a part of one. */
static unsigned cell_shift(const struct nest *nest, uint64_t chosen) {
    uint64_t bits = LONGEST_UNCUT;
    EACH_STREAM(s, nest) {
        if (!(chosen >> (s - nest->streams) & 1))
            continue;
        bits |= s->event.address | s->event.size;
        for (unsigned loop = 0; loop <= s->loop; loop++)
            for (size_t i = 0; i < s->known[loop]; i++)
                bits |= s->offsets[loop][i];
    }
    return __builtin_ctzll(bits);
}

bool nest_history(const struct nest *nest, struct order order, enum manner manner, uint64_t *hash) {
    uint64_t chosen = streams_that_matter(nest);
    struct history h = {.nest = nest, .band = order.band, .cell_shift = cell_shift(nest, chosen)};
    EACH_STREAM(s, nest) {
        if (chosen >> (s - nest->streams) & 1 && !s->moves && is_write(&s->event))
            EACH_CELL(cell, &h, s->event.address, s->event.size) {
                *cell_at(&h, cell) = SCALAR;
            }
    }
    if (chosen)
        nest_walk(nest, order, manner, chosen, take, &h);
    MAP_EACH(page, &h.pages) {
        free((void *)page->value);
    }
    free(h.pages.entries);
    *hash = h.sum + (h.shares_scalar ? manner : 0);
    return !h.is_too_large;
}
