/* Many geometries of one cache, in one pass.
 *
 *   sweep:level=NAME,threads=1   that level of the plan's machine; whole=1 is machines.c's
 *   point:size=N,ways=N,line=N   each geometry; see also layout.h
 *
 * The trace goes, a batch at a time, to one family of caches for each line size. The families share
 * nothing, so each may have a thread. A first level is given records of its accesses. A lower one
 * is given events, since it needs the levels above it run. */
#include "family.h"
#include "layout.h"
#include "narrow.h"
#include "simulate/engine/simulation.h"
#include "simulate/parts/ledger.h"
#include "support/json.h"
#include "support/relay.h"

enum { BATCH_BYTES = 2 * MOST_FRAME_WORDS * sizeof(record) };

struct sweep {
    struct plan plan;
    bool of_fetches, of_lower_level;
    struct relay *relay;
    struct worker {
        const struct description *first_point;
        struct family *family;
        struct layout layout;
        record *moved;
    } *workers;
    size_t worker_count;
    struct narrower narrower;
    uint64_t reads, writes;
};

static void run_events_of_batch(void *worker, const void *events, size_t count) {
    family_run_events(((struct worker *)worker)->family, events, count);
}

static void run_records(void *worker, const void *batch, size_t count) {
    struct worker *w = worker;
    const record *records = batch;
    for (size_t i = 0; w->moved && i < count; i++) {
        uint64_t address = RECORD_ADDRESS(records[i]);
        w->moved[i] = records[i] - address + new_address(&w->layout, address);
    }
    family_run(w->family, w->moved ? w->moved : records, count);
}

static record *room(void *state, size_t count) {
    return relay_room(((struct sweep *)state)->relay, count);
}

__attribute__((target_clones("avx2", "default"))) static uint64_t
count_writes(const record *records, size_t count) {
    uint64_t writes = 0;
    for (size_t i = 0; i < count; i++)
        writes += (int64_t)(records[i] >> KIND_SHIFT) == WRITE;
    return writes;
}

static void take_records(void *state, record *records, size_t count, bool counted) {
    struct sweep *s = state;
    if (counted) {
        uint64_t writes = count_writes(records, count);
        s->writes += writes;
        s->reads += count - writes;
    } else {
        for (size_t i = 0; i < count; i++)
            records[i] |= UNCOUNTED;
    }
    s->relay->count += count;
}

static void take(void *state, const void *events, size_t count) {
    struct sweep *s = state;
    for (const struct event *e = events, *end = e + count; e < end; e++) {
        s->reads += counter_of(e) == READS;
        s->writes += counter_of(e) == WRITES;
        if (e->unseen || e->kind > FETCH)
            continue;
        uint64_t address = narrow(&s->narrower, e->address, e->size);
        if (s->of_lower_level) {
            struct event *kept = relay_room(s->relay, 1);
            *kept = *e, kept->address = address;
            s->relay->count++;
        } else if ((e->kind == FETCH) == s->of_fetches) {
            RELAY(s->relay, record,
                  RECORD(e->kind, e->size, address) | (e->counted ? 0 : UNCOUNTED));
        }
    }
}

/* NULL if the point's family has none yet. */
static struct worker *worker_for(const struct sweep *s, const struct description *point) {
    for (struct worker *w = s->workers; w < s->workers + s->worker_count; w++)
        if (are_one_family(w->first_point, point))
            return w;
    return NULL;
}

static void finish(void *state) {
    struct sweep *s = state;
    relay_drain(s->relay);
    json_open("points", '[');
    PLAN_EACH(point, s->plan, "point") {
        json_open(NULL, '{');
        json_number("Dr", s->reads);
        json_number("Dw", s->writes);
        family_print_next(worker_for(s, point)->family);
        json_close('}');
    }
    json_close(']');
}

struct simulation sweep_start(struct plan plan, struct futures *futures) {
    const struct description *d = plan_next(plan, "sweep", NULL);
    NEW(struct sweep, s);
    s->plan = plan;
    s->of_fetches = says(d, "level", "I1");
    s->of_lower_level = !s->of_fetches && !says(d, "level", "D1");
    struct consumer consumer = {.state = s, .take = take, .fetch_line = UINT64_MAX};
    if (says(d, "level", "D1"))
        consumer.room = room, consumer.take_records = take_records;
    size_t size = s->of_lower_level ? sizeof(struct event) : sizeof(record);
    s->relay = relay_new(size, BATCH_BYTES / size);
    s->relay->is_alone = !number_of(d, "threads");
    ZEROED(s->workers, plan.count);
    PLAN_EACH(point, plan, "point") {
        if (worker_for(s, point))
            continue;
        struct worker *w = &s->workers[s->worker_count++];
        *w = (struct worker){point, family_new(plan, point, futures), layout_of(point), NULL};
        if (w->layout.limit)
            ZEROED(w->moved, s->relay->capacity);
        consumer.fetch_line = MIN(consumer.fetch_line, family_fetch_line(w->family));
        relay_add_reader(s->relay, s->of_lower_level ? run_events_of_batch : run_records, w);
    }
    return (struct simulation){consumer, finish};
}
