/* One machine, and the analyses that the plan names. */
#include "simulate/analyses/analysis.h"
#include "simulation.h"

struct detail {
    struct machine *machine;
    struct running {
        const char *name;
        const struct analysis *kind;
        void *state;
    } *analyses;
    size_t count, pacer; /* the index of the one that has a `pace`, if any has */
};

static void take(void *state, const struct event *events, size_t count) {
    struct detail *d = state;
    struct batch batch = machine_run(d->machine, events, count);
    for (const struct running *a = d->analyses; a && a < d->analyses + d->count; a++)
        if (a->kind->take)
            a->kind->take(a->state, batch);
}

static void take_paced(void *state, const struct event *events, size_t count) {
    struct detail *d = state;
    const struct running *pacer = &d->analyses[d->pacer];
    for (size_t done = 0, some; done < count; done += some) {
        some = pacer->kind->pace(pacer->state, events + done, count - done);
        take(d, events + done, some);
    }
}

/* An analysis may be named more than once, so each name has a list. */
static void finish(void *state) {
    struct detail *d = state;
    for (size_t i = 0; i < d->count; i++) {
        const struct running *a = &d->analyses[i];
        if (i == 0 || a[-1].kind != a->kind)
            json_open(a->name, '[');
        json_open(NULL, '{');
        a->kind->finish(a->state);
        json_close('}');
        if (i + 1 == d->count || a[1].kind != a->kind)
            json_close(']');
    }
}

struct simulation detail_start(struct plan plan, struct program *program, struct futures *futures) {
    NEW(struct detail, d);
    d->machine = machine_new(plan, (struct change){0}, futures);
    struct consumer consumer = {.state = d, .take = take, .cores = d->machine->core_count};
    bool wants_every_fetch = false;
    for (size_t i = 0; i < plan.count; i++) {
        const struct description *each = &plan.descriptions[i];
        const struct analysis *kind = FIND_KIND(analysis, each->kind);
        if (!kind)
            continue;
        wants_every_fetch |= kind->wants_every_fetch;
        consumer.wants_regions |= kind->wants_regions;
        if (!futures_are_known(futures))
            continue;
        if (kind->pace) {
            d->pacer = d->count;
            consumer.take = take_paced;
        }
        PUSH(d->analyses, d->count,
             (struct running){each->kind, kind, kind->start(each, d->machine, program)});
    }
    consumer.fetch_line = wants_every_fetch ? 0 : machine_fetch_line(d->machine);
    return (struct simulation){consumer, finish};
}
