#include <pthread.h>

#include "histogram.h"

struct share {
    const unsigned *first, *end;
    int thread;
};

/* Each thread has counters of its own, so no lock is needed. */
static unsigned tallies[BINS][CORES];

static void *count_share(void *argument) {
    struct share share = *(struct share *)argument;
    for (const unsigned *value = share.first; value < share.end; value++)
        tallies[bin_of(*value)][share.thread]++;
    return NULL;
}

void histogram(const unsigned *values, long length, long counts[BINS]) {
    pthread_t threads[CORES];
    struct share shares[CORES];
    for (int t = 0; t < CORES; t++) {
        long first = length * t / CORES, end = length * (t + 1) / CORES;
        shares[t] = (struct share){values + first, values + end, t};
        pthread_create(&threads[t], NULL, count_share, &shares[t]);
    }
    for (int t = 0; t < CORES; t++) {
        pthread_join(threads[t], NULL);
        for (int bin = 0; bin < BINS; bin++)
            counts[bin] += tallies[bin][t];
    }
}
