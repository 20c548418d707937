/* Hands the trace, a chunk at a time, to one family of caches for each line size. The families
 * share nothing, so each may have a thread. A ring of chunks is all the memory the trace takes. */
#include "sweep.h"

#include <inttypes.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdio.h>

#include "family.h"
#include "regions.h"

enum { RING = 8, MOST_LINE_SIZES = 32, CHUNK_RECORDS = 2 * MOST_FRAME_WORDS };

static struct chunk {
    record records[CHUNK_RECORDS];
    size_t count;
} ring[RING];
static size_t filling;

static struct worker {
    struct family *family;
    uint64_t line;
    pthread_t thread;
    sem_t filled, emptied;
} workers[MOST_LINE_SIZES];
static size_t worker_count;
static uint64_t reads, writes;

#define EACH_WORKER(w) for (struct worker *w = workers; w < workers + worker_count; w++)

/* An empty chunk ends the work. */
static void *work(void *argument) {
    struct worker *w = argument;
    for (size_t at = 0;; at = (at + 1) % RING) {
        sem_wait(&w->filled);
        if (ring[at].count == 0)
            return NULL;
        family_run(w->family, ring[at].records, ring[at].count);
        sem_post(&w->emptied);
    }
}

static struct worker *worker_for(uint64_t line) {
    EACH_WORKER(w) {
        if (w->line == line)
            return w;
    }
    workers[worker_count] = (struct worker){.family = family_new(line), .line = line};
    return &workers[worker_count++];
}

void sweep_start(void) {
    for (size_t i = 0; i < plan.point_count; i++)
        worker_for(plan.points[i].line);
    EACH_WORKER(w) {
        sem_init(&w->filled, 0, 0);
        sem_init(&w->emptied, 0, RING - 1);
        if (plan.threads && pthread_create(&w->thread, NULL, work, w))
            errx(1, "cannot start a thread");
    }
}

static void hand_over(void) {
    if (plan.threads) {
        EACH_WORKER(w) {
            sem_post(&w->filled);
        }
        EACH_WORKER(w) {
            sem_wait(&w->emptied);
        }
        filling = (filling + 1) % RING;
    } else {
        EACH_WORKER(w) {
            family_run(w->family, ring[filling].records, ring[filling].count);
        }
    }
    ring[filling].count = 0;
}

record *sweep_room(size_t count) {
    if (ring[filling].count + count > CHUNK_RECORDS)
        hand_over();
    return ring[filling].records + ring[filling].count;
}

static size_t keep_chosen(record *records, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++)
        if (RECORD_KIND(records[i]) > MODIFY ||
            reaches_cache(region_of(RECORD_ADDRESS(records[i]))))
            records[kept++] = records[i];
    return kept;
}

__attribute__((target_clones("avx2", "default"))) static void count_accesses(const record *records,
                                                                             size_t count) {
    uint64_t data = 0, written = 0;
    for (size_t i = 0; i < count; i++) {
        int64_t kind = records[i] >> KIND_SHIFT;
        data += kind <= MODIFY;
        written += kind == WRITE;
    }
    reads += data - written, writes += written;
}

void sweep_take(record *records, size_t count, bool counted) {
    if (plan.only_chosen)
        count = keep_chosen(records, count);
    if (counted)
        count_accesses(records, count);
    else
        for (size_t i = 0; i < count; i++)
            records[i] |= UNCOUNTED;
    ring[filling].count += count;
}

void sweep_finish(void) {
    if (ring[filling].count > 0)
        hand_over();
    EACH_WORKER(w) {
        sem_post(&w->filled);
        if (plan.threads)
            pthread_join(w->thread, NULL);
    }
    printf(", \"points\": [");
    for (size_t i = 0; i < plan.point_count; i++) {
        printf("%s\n{\"Dr\": %" PRIu64 ", \"Dw\": %" PRIu64, i ? "," : "", reads, writes);
        family_print(worker_for(plan.points[i].line)->family, i);
        printf("}");
    }
    printf("]");
}
