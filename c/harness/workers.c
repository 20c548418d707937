#define _GNU_SOURCE
#include "workers.h"

#include <err.h>
#include <pthread.h>
#include <sched.h>

enum { OPTION_WORKERS = 6 };

static void (*task)(unsigned worker);

unsigned worker_count(const struct job *job) {
    if (job->option[OPTION_WORKERS])
        return job->option[OPTION_WORKERS];
    cpu_set_t cores;
    if (sched_getaffinity(0, sizeof cores, &cores))
        err(2, "cannot count the cores");
    return CPU_COUNT(&cores) < MOST_WORKERS ? CPU_COUNT(&cores) : MOST_WORKERS;
}

static void *start(void *worker) {
    task((uintptr_t)worker);
    return NULL;
}

void run_workers(unsigned count, void (*work)(unsigned worker)) {
    pthread_t threads[MOST_WORKERS];
    task = work;
    for (uintptr_t worker = 1; worker < count; worker++)
        if (pthread_create(&threads[worker], NULL, start, (void *)worker))
            errx(2, "cannot start %u threads", count);
    work(0);
    for (unsigned worker = 1; worker < count; worker++)
        pthread_join(threads[worker], NULL);
}
