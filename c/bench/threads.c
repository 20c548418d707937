/* Pinning, and the threads that do all pieces of a message but the first. */
#include "timer.h"

#include <immintrin.h>
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum { STOP = -1 };

static cpu_set_t others;
static const struct contestant *current;
static pthread_t helpers[MOST_THREADS];
static _Alignas(64) atomic_long turn;
static _Alignas(64) atomic_int busy;

/* -1 means the core that we are on. Returns the core. */
int pin_to(int cpu) {
    if (cpu == ANY_CORE)
        return sched_getcpu();
    cpu = cpu < 0 ? sched_getcpu() : cpu;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    if (sched_getaffinity(0, sizeof others, &others) || sched_setaffinity(0, sizeof one, &one))
        err(2, "cannot pin to core %d", cpu);
    CPU_CLR(cpu, &others);
    return cpu;
}

static void *help(void *argument) {
    const struct piece *piece = argument;
    for (long done = 0;; done++) {
        busy--;
        while (turn == done)
            _mm_pause();
        if (turn == STOP)
            return NULL;
        current->run(piece->job, piece->message);
    }
}

void helpers_start(const struct contestant *c) {
    current = c;
    turn = 0;
    busy = c->pieces - 1;
    for (int i = 1, cpu = 0; i < c->pieces; i++, cpu++) {
        while (cpu < CPU_SETSIZE && !CPU_ISSET(cpu, &others))
            cpu++;
        cpu_set_t one;
        CPU_ZERO(&one);
        CPU_SET(cpu, &one);
        pthread_attr_t pinned;
        pthread_attr_init(&pinned);
        pthread_attr_setaffinity_np(&pinned, sizeof one, &one);
        if (pthread_create(&helpers[i], &pinned, help, (void *)&c->piece[i]))
            errx(2, "cannot start %d threads on cores of their own", c->pieces);
        pthread_attr_destroy(&pinned);
    }
    helpers_wait();
}

void helpers_go(void) {
    busy = current->pieces - 1;
    turn++;
}

void helpers_wait(void) {
    while (busy)
        _mm_pause();
}

void helpers_stop(void) {
    turn = STOP;
    for (int i = 1; i < current->pieces; i++)
        pthread_join(helpers[i], NULL);
}
