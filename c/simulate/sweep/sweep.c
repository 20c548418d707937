/* Many geometries of one cache, in one pass.
 *
 *   sweep:level=NAME,threads=1   that level of the plan's machine; whole=1 is machines.c's
 *   point:size=N,ways=N,line=N   each geometry
 *
 * The trace goes, a chunk at a time, to one family of caches for each line size. The families share
 * nothing, so each may have a thread. A ring of chunks is all the memory that the trace takes. */
#include <pthread.h>
#include <semaphore.h>

#include "family.h"
#include "narrow.h"
#include "simulate/engine/simulation.h"
#include "simulate/parts/ledger.h"
#include "support/json.h"

enum { RING = 8, MOST_LINE_SIZES = 32, CHUNK_RECORDS = 2 * MOST_FRAME_WORDS };
enum { CHUNK_EVENTS = CHUNK_RECORDS * sizeof(record) / sizeof(struct event) };

/* A first level is given records of its accesses. A lower one needs the levels above it run. */
struct chunk {
    union {
        record records[CHUNK_RECORDS];
        struct event events[CHUNK_EVENTS];
    };
    size_t count;
};

struct sweep {
    struct plan plan;
    bool of_fetches, of_lower_level, threads;
    struct chunk ring[RING];
    size_t filling;
    struct worker {
        struct sweep *sweep;
        struct family *family;
        uint64_t line;
        pthread_t thread;
        sem_t filled, emptied;
    } workers[MOST_LINE_SIZES];
    size_t worker_count;
    struct narrower narrower;
    uint64_t reads, writes;
};

#define EACH_WORKER(w, s)                                                                          \
    for (struct worker *w = (s)->workers; w < (s)->workers + (s)->worker_count; w++)

static void run(struct worker *w, const struct chunk *chunk) {
    if (w->sweep->of_lower_level)
        family_run_events(w->family, chunk->events, chunk->count);
    else
        family_run(w->family, chunk->records, chunk->count);
}

/* An empty chunk ends the work. */
static void *work(void *argument) {
    struct worker *w = argument;
    for (size_t at = 0;; at = (at + 1) % RING) {
        sem_wait(&w->filled);
        if (w->sweep->ring[at].count == 0)
            return NULL;
        run(w, &w->sweep->ring[at]);
        sem_post(&w->emptied);
    }
}

static void hand_over(struct sweep *s) {
    if (s->threads) {
        EACH_WORKER(w, s) {
            sem_post(&w->filled);
        }
        EACH_WORKER(w, s) {
            sem_wait(&w->emptied);
        }
        s->filling = (s->filling + 1) % RING;
    } else {
        EACH_WORKER(w, s) {
            run(w, &s->ring[s->filling]);
        }
    }
    s->ring[s->filling].count = 0;
}

static struct chunk *chunk_with_room(struct sweep *s, size_t count) {
    if (s->ring[s->filling].count + count > (s->of_lower_level ? CHUNK_EVENTS : CHUNK_RECORDS))
        hand_over(s);
    return &s->ring[s->filling];
}

static record *room(void *state, size_t count) {
    struct chunk *chunk = chunk_with_room(state, count);
    return chunk->records + chunk->count;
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
    s->ring[s->filling].count += count;
}

static void take(void *state, const struct event *events, size_t count) {
    struct sweep *s = state;
    struct chunk *chunk = chunk_with_room(s, count);
    for (const struct event *e = events; e < events + count; e++) {
        s->reads += counter_of(e) == READS;
        s->writes += counter_of(e) == WRITES;
        if (e->unseen || e->kind > FETCH)
            continue;
        uint64_t address = narrow(&s->narrower, e->address, e->size);
        if (s->of_lower_level) {
            chunk->events[chunk->count] = *e;
            chunk->events[chunk->count++].address = address;
        } else if ((e->kind == FETCH) == s->of_fetches) {
            chunk->records[chunk->count++] =
                RECORD(e->kind, e->size, address) | (e->counted ? 0 : UNCOUNTED);
        }
    }
}

static struct worker *worker_for(struct sweep *s, uint64_t line, struct futures *futures) {
    EACH_WORKER(w, s) {
        if (w->line == line)
            return w;
    }
    struct family *family = family_new(s->plan, line, futures);
    s->workers[s->worker_count] = (struct worker){.sweep = s, .family = family, .line = line};
    return &s->workers[s->worker_count++];
}

static void finish(void *state) {
    struct sweep *s = state;
    if (s->ring[s->filling].count > 0)
        hand_over(s);
    EACH_WORKER(w, s) {
        sem_post(&w->filled);
        if (s->threads)
            pthread_join(w->thread, NULL);
    }
    json_open("points", '[');
    PLAN_EACH(point, s->plan, "point") {
        json_open(NULL, '{');
        json_number("Dr", s->reads);
        json_number("Dw", s->writes);
        family_print_next(worker_for(s, number_of(point, "line"), NULL)->family);
        json_close('}');
    }
    json_close(']');
}

struct simulation sweep_start(struct plan plan, struct futures *futures) {
    const struct description *d = plan_next(plan, "sweep", NULL);
    NEW(struct sweep, s);
    s->plan = plan;
    s->threads = number_of(d, "threads");
    s->of_fetches = says(d, "level", "I1");
    s->of_lower_level = !s->of_fetches && !says(d, "level", "D1");
    struct consumer consumer = {.state = s, .take = take, .fetch_line = UINT64_MAX};
    if (says(d, "level", "D1"))
        consumer.room = room, consumer.take_records = take_records;
    PLAN_EACH(point, plan, "point") {
        worker_for(s, number_of(point, "line"), futures);
    }
    EACH_WORKER(w, s) {
        consumer.fetch_line = MIN(consumer.fetch_line, family_fetch_line(w->family));
        sem_init(&w->filled, 0, 0);
        sem_init(&w->emptied, 0, RING - 1);
        if (s->threads && pthread_create(&w->thread, NULL, work, w))
            errx(1, "cannot start a thread");
    }
    return (struct simulation){consumer, finish};
}
