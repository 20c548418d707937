/* Times kernels that are built as libraries, side by side in one process. */
#ifndef TIMER_H
#define TIMER_H

#define _GNU_SOURCE
#include <err.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

#include "../harness/kernel.h"

enum { MOST_THREADS = 64 };
/* In place of a core to pin to, for a kernel whose own threads would inherit the pin. */
enum { ANY_CORE = -2 };
enum part { MESSAGE, SETUP, WHOLE, NOTHING };

/* One thread's share of the work. */
struct piece {
    struct job *job;
    uint8_t *message;
    const uint8_t *original;
};

struct contestant {
    void (*setup)(const struct job *);
    void (*run)(const struct job *, uint8_t *);
    enum part part;
    int pieces;
    struct piece piece[MOST_THREADS];
    long calls; /* in one sample */
    int stride; /* it takes part in one round of this many */
};

/* threads.c. Helpers spin, each on a core of its own, so they live for one sample only. */
int pin_to(int cpu);
void helpers_start(const struct contestant *c);
void helpers_go(void);
void helpers_wait(void);
void helpers_stop(void);

/* counters.c. A counter that is absent, or was not running all the time, reads as -1. */
enum { COUNTERS = 3 };
void counters_open(void);
void counters_start(void);
void counters_stop(int64_t counts[COUNTERS]);

#endif
