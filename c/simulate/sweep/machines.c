/* A sweep with whole=1: a whole machine for each point, all run on each batch of one trace. It
 * takes any machine, and gives every count. */
#include "simulate/analyses/analysis.h"
#include "simulate/engine/simulation.h"

struct machines {
    struct point {
        struct machine *machine;
        uint64_t *totals;
    } *points;
    size_t count;
};

static void take(void *state, const struct event *events, size_t count) {
    struct machines *m = state;
    for (struct point *p = m->points; p < m->points + m->count; p++)
        add_to_totals(p->totals, machine_run(p->machine, events, count));
}

static void finish(void *state) {
    struct machines *m = state;
    json_open("points", '[');
    for (struct point *p = m->points; p < m->points + m->count; p++)
        ledger_print(&p->machine->ledger, NULL, p->totals);
    json_close(']');
}

struct simulation machines_start(struct plan plan, struct futures *futures) {
    NEW(struct machines, m);
    struct consumer consumer = {.state = m, .take = take, .fetch_line = UINT64_MAX};
    const char *level = text_of(plan_next(plan, "sweep", NULL), "level");
    PLAN_EACH(d, plan, "point") {
        struct change change = {.level = level, .shape = geometry_of(d)};
        futures->variant = change.shape.line;
        struct point point = {.machine = machine_new(plan, change, futures)};
        ZEROED(point.totals, point.machine->ledger.names.count);
        consumer.fetch_line = MIN(consumer.fetch_line, machine_fetch_line(point.machine));
        consumer.cores = point.machine->core_count;
        PUSH(m->points, m->count, point);
    }
    return (struct simulation){consumer, finish};
}
