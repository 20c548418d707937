/* Makes a machine's parts from the plan, and wires them together. */
#include <string.h>

#include "machine.h"

/* A core's own level of that name, or else the shared one. NULL if there is none. */
static struct level *level_named(const struct machine *m, unsigned core, const char *name) {
    for (size_t i = 0; i < m->level_count; i++)
        if (strcmp(m->levels[i]->name, name) == 0 &&
            (m->levels[i]->core == core || strcmp(name, "LL") == 0))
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
        unsigned copies = says(d, "name", "LL") ? 1 : MAX(m->core_count, 1);
        for (unsigned core = 0; core < copies && !left_out; core++) {
            PUSH(m->levels, m->level_count, level_new(d, shape, settings, &m->ledger, futures));
            m->levels[m->level_count - 1]->core = core;
        }
    }
    PLAN_EACH(d, plan, "cache") {
        for (unsigned core = 0; core < MAX(m->core_count, 1); core++) {
            struct level *level = level_named(m, core, text_of(d, "name"));
            struct level *next = level_named(m, core, text_of(d, "next"));
            if (level && next)
                level_link(level, next);
        }
    }
}

struct machine *machine_new(struct plan plan, struct change change, struct futures *futures) {
    const struct description *bus = plan_next(plan, "bus", NULL),
                             *tlb = plan_next(plan, "tlb", NULL);
    NEW(struct machine, m);
    ledger_init(&m->ledger);
    m->core_count = number_of(bus, "cores");
    ZEROED(m->cores, m->core_count);
    add_levels(m, plan, change, futures);
    if (bus)
        m->bus = bus_new(bus, &m->ledger, level_named(m, 0, "LL"));
    for (unsigned core = 0; core < MAX(m->core_count, 1); core++) {
        struct processor *p = &m->cores[core];
        p->I1 = level_named(m, core, "I1");
        p->D1 = level_named(m, core, "D1");
        p->tlb = tlb ? tlb_new(tlb, &m->ledger) : NULL;
        p->branches = branch_unit_new(plan, &m->ledger);
        if (p->branches)
            p->branches->core = core;
        if (bus)
            bus_attach(m->bus, core, p->D1, level_named(m, core, "L2"));
    }
    m->hints = m->cores->D1 && number_of(plan_next(plan, "machine", NULL), "hints");
    if (m->hints)
        m->flushes = ledger_counter(&m->ledger, NULL, "flushes");
    m->takes_bodies = !bus;
    return m;
}

uint64_t machine_fetch_line(const struct machine *m) {
    if (!m->cores->I1)
        return 1 << 16;
    if (m->cores->I1->hit_concerns != ONLY_THE_CACHE || !m->cores->I1->cache.policy.ignores_repeats)
        return 0;
    for (const struct level *l = m->cores->I1; l; l = l->next)
        if (l->inclusion == INCLUSIVE)
            return 0;
    return m->cores->I1->shape.line;
}
