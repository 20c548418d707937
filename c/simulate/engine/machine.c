/* Sends each event to the parts that it concerns, and then to the observers.
 *
 * Nine accesses in ten hit in the first level, and concern nothing else. So a usual block is not
 * taken apart into events. Its runs are counted once, its hits are dealt with on the spot, and only
 * what is left becomes an event. Both ways give the same counts. */
#include "machine.h"

#define EACH_OBSERVER(o, m)                                                                        \
    for (const struct observer *o = (m)->observers; o != (m)->observers + (m)->observer_count; o++)

INLINE bool is_write(const struct event *e) {
    return (e->kind == WRITE) | (e->kind == MODIFY);
}

INLINE struct request request_of(const struct event *e, unsigned size) {
    static const uint8_t origins[] = {
        [READ] = BY_READ, [WRITE] = BY_WRITE, [MODIFY] = BY_READ, [FETCH] = BY_FETCH};
    return (struct request){e->address, size, origins[e->kind], e->kind != WRITE, is_write(e)};
}

INLINE void send(struct machine *m, struct level *l, const struct event *e, struct bus *bus) {
    bool is_shared = bus && is_data(e);
    unsigned needed_flags = !is_shared ? 0 : is_write(e) | e->atomic ? MAY_WRITE : MAY_READ;
    if (!l || (e->size <= LONGEST_UNCUT && is_plain_hit(l, e, is_write(e), needed_flags)))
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
    } else if (is_data(e)) {
        if (p->tlb)
            tlb_take(p->tlb, &m->ledger, e->address, cut_size(e->size, m->smallest_line));
        send(m, p->D1, e, bus);
    } else if ((e->kind == PREFETCH || e->kind == FLUSH) && m->hints) {
        obey_hint(m, p, e);
    } else if (is_upkeep(e) && m->hints) {
        do_upkeep(m, e);
    } else if (p->branches) {
        branch_unit_take(p->branches, e);
    }
}

INLINE void take_event(struct machine *m, const struct event *e, struct bus *bus) {
    if (m->is_previewed)
        EACH_OBSERVER(o, m) {
            if (o->hooks->before_event)
                o->hooks->before_event(o->state, e);
        }
    ledger_begin(&m->ledger, e);
    count_event(m->ledger.row, e);
    if (!e->unseen)
        give_to_parts(m, e, bus);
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
INLINE bool take_fetches(struct level *I1, const struct block *b) {
    bool are_all_latest = true;
    for (const struct event *e = b->fetches; e < b->fetches + b->fetch_count; e++)
        are_all_latest &= cache_is_latest(&I1->cache, first_line(I1, e)) &
                          cache_is_latest(&I1->cache, last_line(I1, e));
    if (are_all_latest)
        return true;
    for (const struct event *e = b->fetches; e < b->fetches + b->fetch_count; e++)
        if (cache_probe(&I1->cache, first_line(I1, e)) == ABSENT ||
            cache_probe(&I1->cache, last_line(I1, e)) == ABSENT)
            return false;
    for (const struct event *e = b->fetches; e < b->fetches + b->fetch_count; e++)
        is_plain_hit(I1, e, false, 0);
    return true;
}

/* The block's own events are filled in, and stand for those of this run. */
INLINE void take_accesses(struct machine *m, const struct run *run, struct tlb *tlb,
                          bool is_plain) {
    struct level *D1 = m->cores->D1;
    struct event *e = run->block->accesses, *end = e + run->block->access_count;
    for (const uint64_t *address = run->addresses; e < end; e++, address++) {
        e->address = *address;
        uint64_t line = first_line(D1, e);
        bool is_simple = is_plain && line == last_line(D1, e) &&
                         (!tlb || tlb_is_latest(tlb, e));
        if (is_simple && level_use_line(D1, line, is_write(e), e->instruction))
            continue;
        e->counted = run->counted;
        if (!is_plain && run->regions)
            e->region = region_of(run->regions, e->address);
        ledger_begin(&m->ledger, e);
        if (is_simple) {
            level_take_miss(D1, request_of(e, e->size));
            continue;
        }
        if (tlb)
            tlb_take(tlb, &m->ledger, e->address, e->size);
        if (!is_plain || !is_plain_hit(D1, e, is_write(e), 0))
            level_take(D1, request_of(e, e->size));
    }
}

INLINE void take_tail(struct machine *m, const struct run *run) {
    const struct block *b = run->block;
    const uint64_t *address = run->addresses + b->access_count;
    for (uint32_t at = b->fetch_count + b->access_count; at < b->event_count; at++) {
        struct event e = b->events[at];
        e.address = e.kind == BRANCH ? e.address : *address++;
        e.counted = run->counted, e.taken = run->taken;
        take_event(m, &e, NULL);
    }
}

static void take_apart(struct machine *m, const struct run *run) {
    static _Thread_local struct event room[MOST_BLOCK_WORDS];
    machine_take_events(m, room, run_events(run, room) - room);
}

void machine_take_run(struct machine *m, const struct run *run) {
    struct block *b = run->block;
    struct processor *p = m->cores;
    if (!(m->takes_bodies & b->is_usual & run->is_whole) || (p->I1 && !take_fetches(p->I1, b)))
        return take_apart(m, run);
    while (b->number >= m->body_count)
        PUSH(m->bodies, m->body_count, (struct body){0});
    m->bodies[b->number].block = b;
    m->bodies[b->number].runs += run->counted;

    /* The commonest machine gets a copy of the loop that is cut down to it. */
    if (p->D1 && p->D1->is_plain && !p->tlb && !run->regions)
        take_accesses(m, run, NULL, true);
    else if (p->D1)
        take_accesses(m, run, p->tlb, p->D1->is_plain && !run->regions);
    EACH_OBSERVER(o, m) {
        if (o->hooks->after_body)
            o->hooks->after_body(o->state, run);
    }
    m->ledger.count = 0;
    take_tail(m, run);
}

void machine_finish(struct machine *m) {
    for (const struct body *body = m->bodies; body != m->bodies + m->body_count; body++) {
        const struct block *b = body->block;
        for (uint32_t at = 0; b && at < b->fetch_count + b->access_count; at++) {
            const struct event *e = &b->events[at];
            ledger_row(&m->ledger, e->site, true)[counter_of(e)] +=
                body->runs * MAX(e->instructions, 1);
        }
    }
    if (m->cores->branches)
        branch_unit_flush(m->cores->branches);
}

void machine_observe(struct machine *m, const struct hooks *hooks, void *state) {
    if (!hooks->kinds)
        return;
    PUSH(m->observers, m->observer_count, (struct observer){hooks, state});
    m->is_previewed |= hooks->before_event != NULL;
    m->takes_bodies &= hooks->after_body || !(hooks->kinds & (DATA_EVENTS | 1u << FETCH));
    m->ledger.keeps_entries |= hooks->wants_entries;
    for (unsigned core = 0; core < MAX(m->core_count, 1); core++)
        if (m->cores[core].branches && hooks->kinds >> BRANCH & 1)
            m->cores[core].branches->at_a_time = 1;
}
