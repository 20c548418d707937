/* The total is fixed and shared out, so twice the workers could take half the time. */
#include "../counters/counters.h"

enum { OPTION_INCREMENTS };

static uint64_t increments;
static unsigned workers;

static void count_share(unsigned worker) {
    uint64_t first = increments * worker / workers, end = increments * (worker + 1) / workers;
    count(worker, end - first);
}

void kernel_setup(const struct job *job) {
    increments = job->option[OPTION_INCREMENTS];
    workers = worker_count(job);
}

void kernel_run(const struct job *job, uint8_t *message) {
    (void)job;
    run_workers(workers, count_share);
    *(uint64_t *)message = take_total(workers);
}
