/* Makes a nest's addresses again, in the order of other loops. */
#include "nest.h"

struct list {
    const struct stream *streams[MOST_STREAMS];
    size_t count;
};

/* Loops from the outside in, each with what it does before and after the next. */
struct walk {
    const struct nest *nest;
    unsigned depth, loops[MOST_LOOPS];
    struct list before[MOST_LOOPS], after[MOST_LOOPS];
    uint64_t first[MOST_LOOPS], end[MOST_LOOPS], index[MOST_LOOPS];
    visitor *visit;
    void *state;
};

static void start_walk(struct walk *w, unsigned depth) {
    w->depth = depth;
    for (unsigned loop = 0; loop < MOST_LOOPS; loop++) {
        w->loops[loop] = loop;
        w->before[loop].count = w->after[loop].count = 0;
        w->first[loop] = 0, w->end[loop] = w->nest->trips[loop];
    }
}

static void add(struct walk *w, unsigned place, bool is_after, const struct stream *s) {
    struct list *list = is_after ? &w->after[place] : &w->before[place];
    list->streams[list->count++] = s;
}

INLINE void visit_all(struct walk *w, const struct list *list) {
    for (size_t i = 0; i < list->count; i++) {
        const struct stream *s = list->streams[i];
        uint64_t address = s->event.address;
        for (unsigned loop = 0; loop < MOST_LOOPS; loop++)
            if (s->moves_with[loop])
                address += s->offsets[loop][w->index[loop]];
        w->visit(w->state, s, address, w->index);
    }
}

static void run_loops(struct walk *w, unsigned place) {
    unsigned loop = w->loops[place];
    for (w->index[loop] = w->first[loop]; w->index[loop] < w->end[loop]; w->index[loop]++) {
        visit_all(w, &w->before[place]);
        if (place + 1 < w->depth)
            run_loops(w, place + 1);
        visit_all(w, &w->after[place]);
    }
}

static void run_tiles(struct walk *w, struct order order, unsigned place) {
    if (place == order.band)
        return run_loops(w, 0);
    unsigned loop = w->loops[place];
    for (uint64_t first = 0; first < w->nest->trips[loop]; first += order.tile) {
        w->first[loop] = first, w->end[loop] = MIN(first + order.tile, w->nest->trips[loop]);
        run_tiles(w, order, place + 1);
    }
}

static bool is_chosen(const struct nest *nest, const struct stream *s, uint64_t chosen) {
    return chosen >> (s - nest->streams) & 1;
}

/* Runs what the source has just inside this loop, in loops of its own. */
static void run_apart(struct walk *w, unsigned loop, bool is_after, uint64_t chosen) {
    start_walk(w, loop + 1);
    EACH_STREAM(s, w->nest) {
        if (is_chosen(w->nest, s, chosen) && s->is_between && s->loop == loop &&
            s->is_after == is_after)
            add(w, loop, false, s);
    }
    if (w->before[loop].count)
        run_loops(w, 0);
}

/* A compiler that left an unchanging access in the innermost loop fears that two pointers overlap,
 * or is not optimising. It will do the same in another order. */
static bool compiler_moves_accesses_out(const struct nest *nest) {
    EACH_STREAM(s, nest) {
        if (s->moves && s->loop == nest->depth - 1 && !s->moves_with[s->loop])
            return false;
    }
    return true;
}

static void place_streams(struct walk *w, struct order order, enum manner manner, uint64_t chosen) {
    unsigned body = order.band - 1;
    bool moves_out =
        manner == RECOMPILED && order.band == w->depth && compiler_moves_accesses_out(w->nest);
    EACH_STREAM(s, w->nest) {
        bool is_outside = s->loop < body;
        if (!is_chosen(w->nest, s, chosen))
            continue;
        if (manner == AS_IT_RAN || (manner == AS_WRITTEN && is_outside && s->is_between)) {
            add(w, s->loop, s->is_after, s);
        } else if (is_outside && (s->is_between || (!s->moves && manner == RECOMPILED))) {
            continue; /* it runs apart, or is a counter that stays outside */
        } else if (moves_out && s->moves && !s->moves_with[w->loops[body]]) {
            if (s->event.kind != WRITE)
                add(w, body - 1, false, s);
            if (s->event.kind != READ)
                add(w, body - 1, true, s);
        } else {
            add(w, MAX(s->loop, body), s->is_after, s);
        }
    }
}

void nest_walk(const struct nest *nest, struct order order, enum manner manner, uint64_t chosen,
               visitor *visit, void *state) {
    struct walk w = {.nest = nest, .visit = visit, .state = state};
    bool is_new = manner >= REORDERED;
    for (unsigned loop = 0; is_new && loop + 1 < order.band; loop++)
        run_apart(&w, loop, false, chosen);
    start_walk(&w, nest->depth);
    if (is_new)
        memcpy(w.loops, order.loops, order.band * sizeof *w.loops);
    place_streams(&w, order, manner, chosen);
    if (is_new && order.tile)
        run_tiles(&w, order, 0);
    else
        run_loops(&w, 0);
    for (unsigned loop = order.band - 1; is_new && loop-- > 0;)
        run_apart(&w, loop, true, chosen);
}
