#include "machine.h"

#include <string.h>

struct level *machine_level(const struct machine *m, const char *name) {
    for (size_t i = 0; i < m->level_count; i++)
        if (strcmp(m->levels[i]->name, name) == 0)
            return m->levels[i];
    return NULL;
}

static void add_levels(struct machine *m, struct plan plan, struct change change,
                       struct futures *futures) {
    const struct description *settings = plan_next(plan, "machine", NULL);
    bool left_out = false;
    m->smallest_line = UINT64_MAX;
    PLAN_EACH(d, plan, "cache") {
        bool is_changed = change.level && says(d, "name", change.level);
        struct geometry shape = is_changed ? change.shape : geometry_of(d);
        m->smallest_line = MIN(m->smallest_line, shape.line);
        left_out |= is_changed && change.ends_above;
        if (!left_out)
            PUSH(m->levels, m->level_count, level_new(d, shape, settings, &m->ledger, futures));
    }
    PLAN_EACH(d, plan, "cache") {
        struct level *level = machine_level(m, text_of(d, "name"));
        struct level *next = machine_level(m, text_of(d, "next"));
        if (level && next)
            level_link(level, next);
    }
    m->I1 = machine_level(m, "I1");
    m->D1 = machine_level(m, "D1");
}

struct machine *machine_new(struct plan plan, struct change change, struct futures *futures) {
    NEW(struct machine, m);
    ledger_init(&m->ledger);
    add_levels(m, plan, change, futures);
    PLAN_EACH(d, plan, "tlb") {
        m->tlb = tlb_new(d, &m->ledger);
    }
    PLAN_EACH(d, plan, "predictor") {
        m->predictor = FIND_KIND(predictor, text_of(d, "kind"));
        if (!m->predictor)
            errx(1, "there is no predictor %s", text_of(d, "kind"));
        m->predictor_state = m->predictor->make();
        m->branch_misses = ledger_counter(&m->ledger, NULL, "Bcm");
        m->jump_misses = ledger_counter(&m->ledger, NULL, "Bim");
    }
    m->hints = m->D1 && number_of(plan_next(plan, "machine", NULL), "hints");
    if (m->hints)
        m->flushes = ledger_counter(&m->ledger, NULL, "flushes");
    return m;
}

uint64_t machine_fetch_line(const struct machine *m) {
    if (!m->I1)
        return 1 << 16;
    if (!m->I1->is_plain || !m->I1->cache.policy.ignores_repeats)
        return 0;
    for (const struct level *l = m->I1; l; l = l->next)
        if (l->inclusion == INCLUSIVE)
            return 0;
    return m->I1->shape.line;
}

INLINE void send(struct machine *m, struct level *l, const struct event *e) {
    static const uint8_t origins[] = {
        [READ] = BY_READ, [WRITE] = BY_WRITE, [MODIFY] = BY_READ, [FETCH] = BY_FETCH};
    bool writes = (e->kind == WRITE) | (e->kind == MODIFY);
    if (!l || (e->size <= 32 && is_plain_hit(l, e->address, e->size, writes)))
        return;
    m->ledger.serial++;
    level_take(l, (struct request){e->address, cut_size(e->size, m->smallest_line),
                                   origins[e->kind], e->kind != WRITE, writes});
}

static inline void predict(struct machine *m, const struct event *e) {
    if (e->kind == BRANCH) {
        if (m->predictor->predict(m->predictor_state, e->instruction, e->address) != e->taken)
            tally(&m->ledger, m->branch_misses);
        m->predictor->update(m->predictor_state, e->instruction, e->taken);
        return;
    }
    uint64_t *last_target = &m->last_targets[e->instruction % TARGET_ENTRIES];
    if (*last_target != e->address)
        tally(&m->ledger, m->jump_misses);
    *last_target = e->address;
}

/* The line leaves every level that holds data. A dirty one goes through them all to memory. */
static void flush(struct machine *m, uint64_t address) {
    tally(&m->ledger, m->flushes);
    bool dirty = false;
    for (struct level *l = m->D1; l; l = l->next) {
        if (l->inclusion == INCLUSIVE)
            dirty |= remove_above(l, address >> l->cache.line_shift);
        bool was_dirty = level_remove(l, address, 1, BY_FLUSH);
        if (dirty && !was_dirty)
            ledger_add(&m->ledger, l->counters.bytes_out, m->D1->shape.line);
        dirty |= was_dirty;
    }
}

struct batch machine_run(struct machine *m, const struct event *events, size_t count) {
    m->ledger.count = 0;
    for (const struct event *e = events; e < events + count; e++) {
        m->ledger.event = e;
        if (e->unseen)
            continue;
        if (e->kind <= FETCH) {
            if (m->tlb && is_data(e))
                tlb_take(m->tlb, &m->ledger, e->address, cut_size(e->size, m->smallest_line));
            send(m, is_data(e) ? m->D1 : m->I1, e);
        } else if (e->kind <= JUMP) {
            if (m->predictor)
                predict(m, e);
        } else if (m->hints && e->kind == PREFETCH) {
            prefetch(m->D1, e->address >> m->D1->cache.line_shift);
        } else if (m->hints) {
            flush(m, e->address);
        }
    }
    return (struct batch){events, count, &m->ledger};
}
