/* Sends each event to the parts that it concerns, and then to the observers.
 *
 * Nine accesses in ten hit in the first level, and concern nothing else. So a usual block is not
 * taken apart into events. Its runs are counted once, its hits are dealt with on the spot, and only
 * what is left becomes an event. Both ways give the same counts. */
#include "machine.h"

#define EACH_OBSERVER(o, m)                                                                        \
    for (const struct observer *o = (m)->observers; o != (m)->observers + (m)->observer_count; o++)

INLINE void send(struct machine *m, struct level *l, const struct event *e, struct bus *bus) {
    bool is_shared = bus && is_data(e);
    unsigned needed_flags = !is_shared ? 0 : is_write(e) | e->atomic ? MAY_WRITE : MAY_READ;
    if (!l || (e->size <= LONGEST_UNCUT && level_take_hit(l, e, needed_flags, l->hit_concerns)))
        return;
    unsigned size = cut_size(e->size, m->smallest_line);
    if (is_shared)
        bus_before(bus, e, size);
    level_take(l, request_of(e, size));
    if (is_shared)
        bus_after(bus, e, size);
    else if (bus)
        bus_settle(bus);
}

/* The line leaves every level that holds data, in every core. A dirty one goes through them all to
 * memory. */
static void flush(struct machine *m, uint64_t address) {
    tally(&m->ledger, m->flushes);
    for (unsigned core = 0; core < MAX(m->core_count, 1); core++) {
        struct level *first = m->cores[core].D1;
        bool dirty = false;
        for (struct level *l = first; l; l = l->next) {
            if (l->inclusion == INCLUSIVE)
                dirty |= remove_above(l, address >> l->cache.line_shift);
            bool was_dirty = level_remove(l, address, 1, BY_FLUSH);
            if (dirty && !was_dirty)
                ledger_add(&m->ledger, l->counters.bytes_out, first->shape.line);
            dirty |= was_dirty;
        }
    }
}

static void obey_hint(struct machine *m, struct processor *p, const struct event *e) {
    if (e->kind == PREFETCH)
        prefetch(p->D1, e->address >> p->D1->cache.line_shift);
    else
        flush(m, e->address);
    if (m->bus)
        bus_settle(m->bus);
}

/* From the top down, so that a copy-back finds a level dirty with what the one above it passed. */
static void do_upkeep(struct machine *m, const struct event *e) {
    if (m->bus)
        errx(EXIT_BAD_INPUT, "Dinero's copy-backs and invalidations are for a machine without a "
                             "bus. Leave out --cores");
    tally(&m->ledger, m->flushes);
    for (size_t i = 0; i < m->level_count; i++)
        level_do_upkeep(m->levels[i], e);
}

INLINE void give_to_parts(struct machine *m, const struct event *e, struct bus *bus) {
    struct processor *p = &m->cores[bus ? e->core : 0];
    if (e->kind == FETCH) {
        send(m, p->I1, e, bus);
    } else if (e->kind == BRANCH && p->branches) {
        branch_unit_take(p->branches, e);
    } else if (is_data(e)) {
        if (p->tlb)
            tlb_take(p->tlb, &m->ledger, e, cut_size(e->size, m->smallest_line));
        send(m, p->D1, e, bus);
    } else if ((e->kind == PREFETCH || e->kind == FLUSH) && m->hints) {
        obey_hint(m, p, e);
    } else if (is_upkeep(e) && m->hints) {
        do_upkeep(m, e);
    } else if (p->tlb && resizes_pages(e)) {
        for (unsigned core = 0; core < MAX(m->core_count, 1); core++)
            tlb_take_marker(m->cores[core].tlb, e);
    } else if (p->branches) {
        branch_unit_guess_target(p->branches, e);
    }
}

INLINE void take_event(struct machine *m, const struct event *e, struct bus *bus) {
    if (m->is_previewed)
        EACH_OBSERVER(o, m) {
            if (o->hooks->before_event)
                o->hooks->before_event(o->state, e);
        }
    ledger_turn_to(&m->ledger, e);
    counter own = counter_of(e);
    unsigned amount = MAX(e->instructions, 1);
    m->ledger.row[own] += amount;
    if (bus)
        table_at(&m->ledger.by_core, e->core)[own] += amount;
    if (!e->unseen)
        give_to_parts(m, e, bus);
    if (m->observed_kinds >> e->kind & 1)
        EACH_OBSERVER(o, m) {
            if (o->hooks->kinds >> e->kind & 1)
                o->hooks->after_event(o->state, e);
        }
    m->ledger.count = 0;
}

/* A machine without a bus gets a copy of the loop that never asks for one. */
void machine_take_events(struct machine *m, const struct event *events, size_t count) {
    if (m->bus)
        for (const struct event *e = events; e < events + count; e++)
            take_event(m, e, m->bus);
    else
        for (const struct event *e = events; e < events + count; e++)
            take_event(m, e, NULL);
}

/* Hits in I1 change nothing that an access could notice, so they may all go first. If one fetch
 * would miss, none is made. */
INLINE bool take_fetches(struct cache *I1, const struct block *b) {
    const uint64_t *end = b->code_lines + b->code_line_count;
    for (const uint64_t *line = b->code_lines + 1; line < end; line++)
        if (cache_probe(I1, *line) == ABSENT)
            return false;
    if (cache_use(I1, (struct use){.line = *b->code_lines}) == ABSENT)
        return false;
    for (const uint64_t *line = b->code_lines + 1; line < end; line++)
        cache_use(I1, (struct use){.line = *line});
    return true;
}

/* The block's own events are filled in, and stand for those of this run. */
INLINE void take_accesses(struct machine *m, struct level *D1, const struct run *run,
                          bool is_simple) {
    struct event *e = run->block->accesses, *end = e + run->block->access_count;
    for (const uint64_t *address = run->addresses; e < end; e++, address++) {
        e->address = *address;
        if (is_simple && level_take_hit(D1, e, 0, ONLY_THE_CACHE))
            continue;
        e->counted = run->counted;
        if (!is_simple && run->regions)
            e->region = region_of(run->regions, FOR_MACHINE, e->address);
        if (!is_simple && m->cores->tlb)
            tlb_take(m->cores->tlb, &m->ledger, e, e->size);
        if (is_simple || !level_take_hit(D1, e, 0, D1->hit_concerns))
            level_take_access(D1, e);
    }
}

static void take_tail(struct machine *m, const struct run *run) {
    const struct block *b = run->block;
    const uint64_t *address = run->addresses + b->access_count;
    EACH_OBSERVER(o, m) {
        if (o->hooks->after_body)
            o->hooks->after_body(o->state, run);
    }
    m->ledger.count = 0;
    for (struct event *at = b->tail; at < b->tail + b->tail_count; at++) {
        struct event e = *at;
        e.address = e.kind == BRANCH ? e.address : *address++;
        e.counted = run->counted, e.taken = run->taken;
        take_event(m, &e, NULL);
    }
}

/* A branch that is all of a tail, and matters to nothing but the predictors, is not made an event.
 */
static bool has_lone_branches(const struct machine *m) {
    return !m->observed_kinds && m->cores->branches && !m->cores->branches->buffer;
}

static bool ends_in_lone_branch(const struct block *b) {
    return b->tail_count == 1 && b->tail->kind == BRANCH;
}

static void take_apart(struct machine *m, const struct run *run) {
    static struct event room[MOST_BLOCK_WORDS];
    machine_take_events(m, room, run_events(run, room) - room);
}

INLINE void take_runs(struct machine *m, struct run *run, bool is_simple) {
    struct level *I1 = m->cores->I1, *D1 = m->cores->D1;
    bool takes_bodies = is_simple || (m->takes_bodies && run->is_whole);
    bool queues_branches = is_simple || has_lone_branches(m);
    while (next_run(run)) {
        struct block *b = run->block;
        if (RARELY(!takes_bodies || !b->is_usual || (I1 && !take_fetches(&I1->cache, b)))) {
            take_apart(m, run);
            continue;
        }
        if (run->counted && RARELY(b->runs++ == 0))
            PUSH(m->blocks, m->block_count, b);
        if (is_simple || D1)
            take_accesses(m, D1, run, is_simple);
        if (queues_branches && ends_in_lone_branch(b))
            branch_unit_queue(m->cores->branches, b->tail, run->taken, run->counted);
        else if (b->tail_count || !queues_branches)
            take_tail(m, run);
    }
}

/* Cachegrind's kind of machine gets a copy of the loop that is cut down to it. */
void machine_take_runs(struct machine *m, struct run *run) {
    const struct level *D1 = m->cores->D1;
    if (D1 && D1->hit_concerns == ONLY_THE_CACHE && !m->cores->tlb && has_lone_branches(m) &&
        m->takes_bodies && run->is_whole && !run->regions)
        take_runs(m, run, true);
    else
        take_runs(m, run, false);
}

void machine_finish(struct machine *m) {
    for (size_t i = 0; i < m->block_count; i++) {
        const struct block *b = m->blocks[i];
        const struct event *end = b->tail + (has_lone_branches(m) && ends_in_lone_branch(b));
        for (const struct event *e = b->events; e < end; e++)
            ledger_row(&m->ledger, e->site, true)[counter_of(e)] +=
                b->runs * MAX(e->instructions, 1);
    }
    for (unsigned core = 0; m->cores->branches && core < MAX(m->core_count, 1); core++)
        branch_unit_flush(m->cores[core].branches);
    if (m->cores->branches)
        relay_drain(m->cores->branches->guesses);
    machine_settle(m);
}

void machine_settle(struct machine *m) {
    for (size_t i = 0; i < m->level_count; i++)
        relay_drain(m->levels[i]->sightings);
}

void machine_watch_guesses(struct machine *m, read_records *read, void *state) {
    struct relay *guesses = relay_new(sizeof(struct guess), 8 * MOST_WAITING);
    relay_add_reader(guesses, read, state);
    for (unsigned core = 0; core < MAX(m->core_count, 1); core++) {
        m->cores[core].branches->guesses = guesses;
        if (m->bus)
            m->cores[core].branches->at_a_time = 1;
    }
}

void machine_observe(struct machine *m, const struct hooks *hooks, void *state) {
    if (!hooks->kinds)
        return;
    PUSH(m->observers, m->observer_count, (struct observer){hooks, state});
    m->observed_kinds |= hooks->kinds;
    m->is_previewed |= hooks->before_event != NULL;
    m->takes_bodies &= hooks->after_body || !(hooks->kinds & (DATA_EVENTS | 1u << FETCH));
    m->ledger.keeps_entries |= hooks->wants_entries;
    for (unsigned core = 0; core < MAX(m->core_count, 1); core++)
        if (m->cores[core].branches && hooks->kinds >> BRANCH & 1)
            m->cores[core].branches->at_a_time = 1;
}
