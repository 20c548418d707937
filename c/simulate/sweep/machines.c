/* A sweep with whole=1: a whole machine for each point, all run on one trace. It takes any machine,
 * and gives every count. */
#include "simulate/engine/machine.h"
#include "simulate/engine/simulation.h"
#include "support/json.h"

struct machines {
    struct machine **of_points;
    size_t count;
};

static void take(void *state, const struct event *events, size_t count) {
    struct machines *all = state;
    for (size_t i = 0; i < all->count; i++)
        machine_take_events(all->of_points[i], events, count);
}

static void finish(void *state) {
    struct machines *all = state;
    json_open("points", '[');
    for (size_t i = 0; i < all->count; i++) {
        struct ledger *ledger = &all->of_points[i]->ledger;
        machine_finish(all->of_points[i]);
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
        PUSH(all->of_points, all->count, machine);
    }
    return (struct simulation){consumer, finish};
}
