/* loops: follows one nest of loops, and tries each of its executions in other orders.
 *
 *   loops:depth=N
 *         code=ADDRESS.LOOP.ROLE/...  its instructions as linked, each with the innermost loop that
 *                                     it is in, and a sum of `enum role`
 *         orders=LOOPS.TILE/...       as in 132.8, which counts the loops from 1
 *         most=N                      it gives up after simulating so many accesses
 *         name=D1,...                 the cache, as in level.h
 *
 * Each order has a cache of its own, which also gets what the program did between the executions.
 * One more gets the nest in the order in which it ran, to show that it was understood.
 *
 * A round is one execution, with what came since the one before. A benchmark repeats the same round
 * many times, so once two in a row have had the same misses, the rest are counted and not tried. */
#include "nest.h"
#include "simulate/analyses/analysis.h"
#include "support/map.h"

enum role { STARTS_ITERATION = 1, WRITTEN_BEFORE = 2, WRITTEN_AFTER = 4, CALLS = 8 };
enum { OUTSIDE = -1, REMEMBERED = 1 << 16 };

struct instruction {
    int loop;
    unsigned role;
    uint8_t stream_plus_one[MODIFY + 1]; /* by kind of access, in this execution */
};

struct trial {
    struct order order;
    struct ledger ledger;
    struct level *cache;
    bool order_matters;
    uint64_t misses_a_round, repeated_misses;
};

struct loops {
    struct program *program;
    struct machine *machine;
    struct map by_address;
    struct instruction *instructions; /* the first stands for all that are outside */
    uint32_t *by_site;
    size_t instruction_count, site_count;
    uint32_t next_site, end_site; /* those of the latest fetch that have not been followed yet */
    bool counted;

    struct nest nest;
    int loop; /* that the program is in */
    uint64_t index[MOST_LOOPS];
    bool has_run[MOST_LOOPS + 1]; /* in this iteration of the loop around it */
    bool is_given_up;

    struct event *others; /* the latest accesses since the nest last ran, in a ring */
    uint64_t other_count;
    struct trial **trials; /* the first changes nothing */
    size_t trial_count;
    uint64_t simulated, most, misses_again;
    uint64_t last_round, nest_misses_a_round; /* the first is a hash */
    bool is_steady;
    struct nest largest; /* for the runner to compare with the source */
    uint64_t largest_accesses, strides[MOST_STREAMS][MOST_LOOPS];
};

/* Reads a number of a list, and passes the mark after it. */
static uint64_t next_number(const char **text) {
    char *end;
    uint64_t number = strtoull(*text, &end, 10);
    *text = *end ? end + 1 : end;
    return number;
}

static void add_trial(struct loops *l, const struct description *d, struct order order) {
    NEW(struct trial, t);
    t->order = order;
    ledger_init(&t->ledger);
    t->cache = level_new(d, geometry_of(d), NULL, &t->ledger, NULL);
    PUSH(l->trials, l->trial_count, t);
}

static void *start(const struct description *d, struct machine *machine, struct program *program) {
    NEW(struct loops, l);
    l->program = program, l->machine = machine, l->loop = OUTSIDE;
    l->nest.depth = number_of(d, "depth"), l->most = number_of(d, "most");
    ZEROED(l->others, REMEMBERED);
    PUSH(l->instructions, l->instruction_count, (struct instruction){.loop = OUTSIDE});
    for (const char *text = text_of(d, "code"); *text;) {
        *map_at(&l->by_address, next_number(&text)) = l->instruction_count;
        struct instruction instruction = {.loop = next_number(&text)};
        instruction.role = next_number(&text);
        PUSH(l->instructions, l->instruction_count, instruction);
    }
    add_trial(l, d, (struct order){.band = l->nest.depth});
    for (const char *text = text_of(d, "orders"); *text;) {
        struct order order = {0};
        for (; *text != '.'; text++)
            order.loops[order.band++] = *text - '1';
        text++;
        order.tile = next_number(&text);
        add_trial(l, d, order);
    }
    return l;
}

INLINE void give(struct level *cache, const struct event *e) {
    if (!e->unseen && !level_take_hit(cache, e, 0, cache->hit_concerns))
        level_take_access(cache, e);
}

static void give_again(void *cache, const struct stream *s, uint64_t address, const uint64_t *_) {
    struct event e = s->event;
    e.address = address;
    give(cache, &e);
}

static uint64_t misses_in(const uint64_t *counts, const struct level *cache) {
    return counts[cache->counters.misses[BY_READ]] + counts[cache->counters.misses[BY_WRITE]];
}

static uint64_t misses_of(struct trial *t) {
    return t->repeated_misses + misses_in(ledger_row(&t->ledger, 0, true), t->cache);
}

static bool can_afford(struct loops *l, uint64_t accesses) {
    l->simulated += accesses * l->trial_count;
    return !(l->is_given_up |= l->simulated > l->most);
}

static void give_others(struct loops *l) {
    uint64_t count = MIN(l->other_count, REMEMBERED);
    if (can_afford(l, count))
        for (size_t i = 0; i < l->trial_count; i++)
            for (uint64_t at = l->other_count - count; at < l->other_count; at++)
                give(l->trials[i]->cache, &l->others[at % REMEMBERED]);
    l->other_count = 0;
}

static void keep_if_largest(struct loops *l, uint64_t accesses) {
    if (accesses <= l->largest_accesses)
        return;
    l->largest = l->nest, l->largest_accesses = accesses;
    EACH_STREAM(s, &l->nest) {
        for (unsigned loop = 0; loop < MOST_LOOPS; loop++) {
            /* From the middle, as the first rows of a vector often fill gaps in the heap. */
            size_t at = s->known[loop] / 2;
            l->strides[s - l->nest.streams][loop] =
                s->moves_with[loop] && at ? s->offsets[loop][at] - s->offsets[loop][at - 1] : 0;
        }
    }
}

static void try_orders(struct loops *l) {
    const struct nest *nest = &l->nest;
    uint64_t accesses = 0, written[MOST_LOOPS + 1], reordered;
    bool is_known[MOST_LOOPS + 1] = {false};
    EACH_STREAM(s, nest) {
        accesses += s->count;
    }
    if (!can_afford(l, accesses))
        return;
    keep_if_largest(l, accesses);
    struct trial *same = l->trials[0];
    uint64_t before = misses_of(same);
    nest_walk(nest, same->order, AS_IT_RAN, UINT64_MAX, give_again, same->cache);
    l->misses_again += l->nest_misses_a_round = misses_of(same) - before;
    for (size_t i = 1; i < l->trial_count && !l->is_given_up; i++) {
        struct trial *t = l->trials[i];
        unsigned band = t->order.band;
        nest_walk(nest, t->order, RECOMPILED, UINT64_MAX, give_again, t->cache);
        if (t->order_matters)
            continue;
        if (!is_known[band])
            l->is_given_up |= !nest_history(nest, t->order, AS_WRITTEN, &written[band]);
        is_known[band] = true;
        nest_history(nest, t->order, REORDERED, &reordered);
        t->order_matters = reordered != written[band];
    }
}

static uint64_t mixed(uint64_t hash, uint64_t number) {
    hash = (hash ^ number) * GOLDEN_RATIO;
    return hash ^ hash >> 32;
}

static uint64_t hash_of_round(const struct loops *l) {
    uint64_t hash = l->other_count;
    for (const struct event *e = l->others; e < l->others + MIN(l->other_count, REMEMBERED); e++)
        hash = mixed(mixed(hash, e->address), 2 * e->site + e->counted);
    EACH_STREAM(s, &l->nest) {
        hash = mixed(mixed(mixed(hash, s->event.address), s->event.instruction), s->count);
        for (unsigned loop = 0; loop <= s->loop; loop++)
            for (size_t i = 0; i < s->known[loop]; i++)
                hash = mixed(hash, s->offsets[loop][i]);
    }
    return hash;
}

static void take_round(struct loops *l) {
    uint64_t round = hash_of_round(l), before[l->trial_count];
    bool repeats = round == l->last_round;
    l->last_round = round;
    if (repeats && l->is_steady) {
        for (size_t i = 0; i < l->trial_count; i++)
            l->trials[i]->repeated_misses += l->trials[i]->misses_a_round;
        l->misses_again += l->nest_misses_a_round;
        l->other_count = 0;
        return;
    }
    for (size_t i = 0; i < l->trial_count; i++)
        before[i] = misses_of(l->trials[i]);
    give_others(l);
    try_orders(l);
    l->is_steady = repeats;
    for (size_t i = 0; i < l->trial_count; i++) {
        struct trial *t = l->trials[i];
        l->is_steady &= t->misses_a_round == misses_of(t) - before[i];
        t->misses_a_round = misses_of(t) - before[i];
    }
}

static void leave_nest(struct loops *l) {
    l->is_given_up |= !nest_find_trips(&l->nest);
    if (!l->is_given_up)
        take_round(l);
    EACH_STREAM(s, &l->nest) {
        for (unsigned loop = 0; loop < MOST_LOOPS; loop++)
            free(s->offsets[loop]);
    }
    for (size_t i = 0; i < l->instruction_count; i++)
        memset(l->instructions[i].stream_plus_one, 0, MODIFY + 1);
    l->nest.stream_count = 0, l->has_run[0] = false, l->loop = OUTSIDE;
}

static void find_new_sites(struct loops *l) {
    const struct program *p = l->program;
    while (l->site_count < p->site_count) {
        uint64_t linked = p->sites[l->site_count].address - p->regions.load_offset;
        const uint64_t *number = map_find(&l->by_address, linked);
        PUSH(l->by_site, l->site_count, number ? *number : 0);
    }
}

static void follow(struct loops *l, const struct instruction *at) {
    if (at->loop == OUTSIDE || !l->counted) {
        if (l->loop != OUTSIDE)
            leave_nest(l);
        return;
    }
    bool starts = at->role & STARTS_ITERATION, enters = at->loop > l->loop;
    /* A loop that runs twice in one iteration was cut in two, and one that is entered in its middle
     * was interrupted, by another thread or a signal. */
    l->is_given_up |= (at->role & CALLS) ||
                      (enters && (!starts || at->loop != l->loop + 1 || l->has_run[at->loop]));
    if (starts) {
        l->index[at->loop] = enters ? 0 : l->index[at->loop] + 1;
        l->has_run[at->loop] = true, l->has_run[at->loop + 1] = false;
    }
    l->loop = at->loop;
}

INLINE void follow_until(struct loops *l, uint32_t end) {
    for (; l->next_site < end; l->next_site++)
        if (l->by_site[l->next_site] || l->loop != OUTSIDE)
            follow(l, &l->instructions[l->by_site[l->next_site]]);
}

static void take_fetches(struct loops *l, uint32_t first, uint32_t count, bool counted) {
    follow_until(l, l->end_site);
    if (first + count > l->site_count)
        find_new_sites(l);
    l->next_site = first, l->end_site = first + count, l->counted = counted;
}

static void take_access(struct loops *l, const struct event *e) {
    follow_until(l, e->site + 1);
    if (l->loop == OUTSIDE) {
        if (!e->unseen && e->size <= LONGEST_UNCUT)
            l->others[l->other_count++ % REMEMBERED] = *e;
        return;
    }
    struct instruction *at = &l->instructions[l->by_site[e->site]];
    uint8_t *number = &at->stream_plus_one[e->kind];
    if (!*number) {
        if ((l->is_given_up |= l->nest.stream_count == MOST_STREAMS || e->size > LONGEST_UNCUT))
            return;
        bool is_after = l->has_run[l->loop + 1];
        l->nest.streams[l->nest.stream_count] =
            (struct stream){.event = *e,
                            .low = e->address,
                            .loop = l->loop,
                            .is_after = is_after,
                            .is_between = at->role & (is_after ? WRITTEN_AFTER : WRITTEN_BEFORE)};
        *number = ++l->nest.stream_count;
    }
    l->is_given_up |= !stream_take(&l->nest.streams[*number - 1], e->address, l->index);
}

static void take_event(void *state, const struct event *e) {
    struct loops *l = state;
    if (l->is_given_up)
        return;
    if (e->kind == FETCH)
        take_fetches(l, e->site, MAX(e->instructions, 1), e->counted);
    else
        take_access(l, e);
}

static void take_body(void *state, const struct run *run) {
    struct loops *l = state;
    const struct block *b = run->block;
    if (!l->is_given_up)
        take_fetches(l, b->first_site, b->instructions, run->counted);
    for (uint32_t i = 0; i < b->access_count && !l->is_given_up; i++) {
        struct event e = b->accesses[i];
        e.address = run->addresses[i], e.counted = run->counted;
        take_access(l, &e);
    }
}

/* Strides may be negative, and are printed modulo 2^64. */
static void print_streams(const struct loops *l) {
    json_open("streams", '[');
    EACH_STREAM(s, &l->largest) {
        const uint64_t *strides = l->strides[s - l->largest.streams];
        if (s->moves)
            JSON_ROW(s->event.address, s->event.size, is_write(&s->event), s->loop, s->is_between,
                     strides[0], strides[1], strides[2]);
    }
    json_close(']');
}

static void finish(void *state) {
    struct loops *l = state;
    if (l->loop != OUTSIDE)
        leave_nest(l);
    if (l->largest_accesses)
        give_others(l);
    find_new_sites(l);
    uint64_t misses = 0;
    for (size_t site = 0; site < l->site_count; site++)
        if (l->by_site[site])
            misses += misses_in(ledger_row(&l->machine->ledger, site, true), l->machine->cores->D1);
    json_number("is_given_up", l->is_given_up);
    json_number("misses", misses);
    json_number("misses_again", l->misses_again);
    json_numbers("trips", l->largest.trips, l->nest.depth);
    print_streams(l);
    json_open("trials", '[');
    for (size_t i = 0; i < l->trial_count; i++)
        JSON_ROW(misses_of(l->trials[i]), l->trials[i]->order_matters);
    json_close(']');
}

KIND(analysis, loops, .start = start,
     .hooks = {DATA_EVENTS | 1 << FETCH, take_event, .after_body = take_body}, .finish = finish);
