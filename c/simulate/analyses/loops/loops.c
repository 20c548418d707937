/* loops: follows one nest of loops, and tries each of its executions in other orders.
 *
 *   loops:depth=N
 *         code=ADDRESS.LOOP.ROLE/...  its instructions as linked, each with the innermost loop that
 *                                     it is in, and a sum of `enum role`
 *         orders=LOOPS.TILE/...       as in 132.8, which counts the loops from 1
 *         most=N                      it gives up after simulating so many accesses
 *         name=D1,...                 the cache, as in level.h
 */
#include "simulate/analyses/analysis.h"
#include "support/map.h"
#include "trials.h"

enum role { STARTS_ITERATION = 1, WRITTEN_BEFORE = 2, WRITTEN_AFTER = 4, CALLS = 8 };
enum { OUTSIDE = -1 };

struct instruction {
    int loop;
    unsigned role;
    uint8_t stream_plus_one[MODIFY + 1]; /* by kind of access, in this execution */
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
    struct trials trials;
};

/* Reads a number of a list, and passes the mark after it. */
static uint64_t next_number(const char **text) {
    char *end;
    uint64_t number = strtoull(*text, &end, 10);
    *text = *end ? end + 1 : end;
    return number;
}

static void *start(const struct description *d, struct machine *machine, struct program *program) {
    NEW(struct loops, l);
    l->program = program, l->machine = machine, l->loop = OUTSIDE;
    l->nest.depth = number_of(d, "depth"), l->trials.most = number_of(d, "most");
    ZEROED(l->trials.others, REMEMBERED);
    PUSH(l->instructions, l->instruction_count, (struct instruction){.loop = OUTSIDE});
    for (const char *text = text_of(d, "code"); *text;) {
        *map_at(&l->by_address, next_number(&text)) = l->instruction_count;
        struct instruction instruction = {.loop = next_number(&text)};
        instruction.role = next_number(&text);
        PUSH(l->instructions, l->instruction_count, instruction);
    }
    trials_add(&l->trials, d, (struct order){.band = l->nest.depth});
    for (const char *text = text_of(d, "orders"); *text;) {
        struct order order = {0};
        for (; *text != '.'; text++)
            order.loops[order.band++] = *text - '1';
        text++;
        order.tile = next_number(&text);
        trials_add(&l->trials, d, order);
    }
    return l;
}

static void leave_nest(struct loops *l) {
    l->trials.is_given_up |= !nest_find_trips(&l->nest);
    if (!l->trials.is_given_up)
        trials_take_round(&l->trials, &l->nest);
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
    l->trials.is_given_up |=
        (at->role & CALLS) ||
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
            l->trials.others[l->trials.other_count++ % REMEMBERED] = *e;
        return;
    }
    struct instruction *at = &l->instructions[l->by_site[e->site]];
    uint8_t *number = &at->stream_plus_one[e->kind];
    if (!*number) {
        if ((l->trials.is_given_up |=
             l->nest.stream_count == MOST_STREAMS || e->size > LONGEST_UNCUT))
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
    l->trials.is_given_up |= !stream_take(&l->nest.streams[*number - 1], e->address, l->index);
}

static void take_event(void *state, const struct event *e) {
    struct loops *l = state;
    if (l->trials.is_given_up)
        return;
    if (e->kind == FETCH)
        take_fetches(l, e->site, MAX(e->instructions, 1), e->counted);
    else
        take_access(l, e);
}

static void take_body(void *state, const struct run *run) {
    struct loops *l = state;
    const struct block *b = run->block;
    if (!l->trials.is_given_up)
        take_fetches(l, b->first_site, b->instructions, run->counted);
    for (uint32_t i = 0; i < b->access_count && !l->trials.is_given_up; i++) {
        struct event e = b->accesses[i];
        e.address = run->addresses[i], e.counted = run->counted;
        take_access(l, &e);
    }
}

/* Strides may be negative, and are printed modulo 2^64. */
static void print_streams(const struct loops *l) {
    json_open("streams", '[');
    EACH_STREAM(s, &l->trials.largest) {
        const uint64_t *strides = l->trials.strides[s - l->trials.largest.streams];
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
    if (l->trials.largest_accesses)
        trials_give_others(&l->trials);
    find_new_sites(l);
    uint64_t misses = 0;
    for (size_t site = 0; site < l->site_count; site++)
        if (l->by_site[site])
            misses += misses_in(ledger_row(&l->machine->ledger, site, true), l->machine->cores->D1);
    json_number("is_given_up", l->trials.is_given_up);
    json_number("misses", misses);
    json_number("misses_again", l->trials.misses_again);
    json_numbers("trips", l->trials.largest.trips, l->nest.depth);
    print_streams(l);
    json_open("trials", '[');
    for (size_t i = 0; i < l->trials.count; i++)
        JSON_ROW(trial_misses(l->trials.orders[i]), l->trials.orders[i]->order_matters);
    json_close(']');
}

KIND(analysis, loops, .start = start,
     .hooks = {DATA_EVENTS | 1 << FETCH, take_event, .after_body = take_body}, .finish = finish);
