/* Sends each event to the parts that it concerns. */
#include "machine.h"

INLINE void send(struct machine *m, struct level *l, const struct event *e, struct bus *bus) {
    static const uint8_t origins[] = {
        [READ] = BY_READ, [WRITE] = BY_WRITE, [MODIFY] = BY_READ, [FETCH] = BY_FETCH};
    bool writes = (e->kind == WRITE) | (e->kind == MODIFY), is_shared = bus && is_data(e);
    unsigned needed_flags = !is_shared ? 0 : writes | e->atomic ? MAY_WRITE : MAY_READ;
    if (!l || (e->size <= 32 && is_plain_hit(l, e->address, e->size, writes, needed_flags)))
        return;
    unsigned size = cut_size(e->size, m->smallest_line);
    m->ledger.serial++;
    if (is_shared)
        bus_before(bus, e, size);
    level_take(l, (struct request){e->address, size, origins[e->kind], e->kind != WRITE, writes});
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

INLINE void run(struct machine *m, const struct event *events, size_t count, struct bus *bus) {
    for (const struct event *e = events; e < events + count; e++) {
        struct processor *p = &m->cores[bus ? e->core : 0];
        m->ledger.event = e;
        if (e->unseen)
            continue;
        if (e->kind <= FETCH) {
            if (p->tlb && is_data(e))
                tlb_take(p->tlb, &m->ledger, e->address, cut_size(e->size, m->smallest_line));
            send(m, is_data(e) ? p->D1 : p->I1, e, bus);
        } else if ((e->kind == PREFETCH || e->kind == FLUSH) && m->hints) {
            obey_hint(m, p, e);
        } else if (is_upkeep(e) && m->hints) {
            do_upkeep(m, e);
        } else if (bus && p->branches) {
            branch_unit_run(p->branches, e, 1);
        }
    }
}

/* A machine without a bus gets a copy of the loop that never asks for one. Its branches are taken
 * all together, since only a core's clock needs the ledger in order. */
struct batch machine_run(struct machine *m, const struct event *events, size_t count) {
    m->ledger.count = 0;
    if (m->bus)
        run(m, events, count, m->bus);
    else if (m->level_count || m->cores->tlb)
        run(m, events, count, NULL);
    if (!m->bus && m->cores->branches)
        branch_unit_run(m->cores->branches, events, count);
    return (struct batch){events, count, &m->ledger};
}
