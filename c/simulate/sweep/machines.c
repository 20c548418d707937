/* A sweep with whole=1: a whole machine for each point, all run on one trace. It takes any machine,
 * and gives every count. */
#include "layout.h"
#include "simulate/engine/machine.h"
#include "simulate/engine/simulation.h"
#include "support/json.h"

struct machines {
    struct point {
        struct machine *machine;
        struct layout layout;
    } *points;
    size_t count;
};

static void take(void *state, const void *events, size_t count) {
    struct machines *all = state;
    for (const struct point *p = all->points; p < all->points + all->count; p++) {
        if (!p->layout.count)
            machine_take_events(p->machine, events, count);
        for (size_t i = 0; p->layout.count && i < count; i++) {
            struct event moved = ((const struct event *)events)[i];
            if (has_data_address(&moved))
                moved.address = new_address(&p->layout, moved.address);
            machine_take_events(p->machine, &moved, 1);
        }
    }
}

static void finish(void *state) {
    struct machines *all = state;
    json_open("points", '[');
    for (size_t i = 0; i < all->count; i++) {
        struct ledger *ledger = &all->points[i].machine->ledger;
        machine_finish(all->points[i].machine);
        ledger_print(ledger, NULL, ledger_row(ledger, 0, true));
    }
    json_close(']');
}

struct simulation machines_start(struct plan plan, struct futures *futures) {
    NEW(struct machines, all);
    struct consumer consumer = {.state = all, .take = take, .fetch_line = UINT64_MAX};
    const char *level = text_of(plan_next(plan, "sweep", NULL), "level");
    PLAN_EACH(d, plan, "point") {
        struct change change = {.level = level, .shape = geometry_of(d)};
        futures->variant = change.shape.line;
        struct machine *machine = machine_new(plan, change, futures);
        consumer.fetch_line = MIN(consumer.fetch_line, machine_fetch_line(machine));
        consumer.cores = machine->core_count;
        PUSH(all->points, all->count, (struct point){machine, layout_of(plan, d)});
    }
    return (struct simulation){consumer, finish};
}
