/* usage: timer CPU ROUNDS [LIBRARY PART JOBS ANSWER]...
 *
 * JOBS is a file of one job for each thread. The rounds interleave the contestants, so that a
 * change of clock speed or a busy neighbour hits all of them alike. Afterwards each does its job
 * once more, on the original message, and that answer goes to the file ANSWER. */
#include "timer.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>
#include <x86intrin.h>

enum { FEWEST_SAMPLES = 7, OVERHEAD_SAMPLES = 101 };
/* In ticks: about 0.2 ms, 0.1 s and 1 s. A short sample is seldom interrupted. */
static const uint64_t SAMPLE = 500000, WARM_UP = 250000000, BUDGET = 2500000000;

/* LFENCE waits for all earlier instructions, and holds back all later ones. */
static inline uint64_t ticks(void) {
    _mm_lfence();
    uint64_t now = __rdtsc();
    _mm_lfence();
    return now;
}

static int64_t nanoseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC_RAW, &now);
    return now.tv_sec * 1000000000ll + now.tv_nsec;
}

static void *pages(size_t bytes) {
    void *memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED)
        err(2, "out of memory");
    return memory;
}

static void load(struct contestant *c, char **words) {
    void *library = dlopen(words[0], RTLD_NOW);
    if (!library)
        errx(2, "%s", dlerror());
    c->setup = dlsym(library, "kernel_setup"), c->run = dlsym(library, "kernel_run");
    c->part = atoi(words[1]);
    const char *(*version)(void) = dlsym(library, "peer_version");
    printf("version %s\n", version ? version() : "");

    struct stat file;
    int descriptor = open(words[2], O_RDONLY);
    if (descriptor < 0 || fstat(descriptor, &file))
        err(2, "%s", words[2]);
    const uint8_t *at = mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0);
    for (const uint8_t *end = at + file.st_size; at < end && c->pieces < MOST_THREADS;) {
        struct piece *piece = &c->piece[c->pieces++];
        piece->job = memcpy(pages(sizeof(struct job)), at, sizeof(struct job));
        piece->original = at + sizeof(struct job);
        piece->message = memcpy(pages(piece->job->length + 1), piece->original, piece->job->length);
        at = piece->original + piece->job->length;
    }
    close(descriptor);
}

static uint64_t time_calls(const struct contestant *c, long calls) {
    void (*setup)(const struct job *) = c->setup, (*run)(const struct job *, uint8_t *) = c->run;
    const struct job *job = c->piece[0].job;
    uint8_t *message = c->piece[0].message;
    uint64_t start = ticks();
    if (c->pieces > 1)
        while (calls--)
            helpers_go(), run(job, message), helpers_wait();
    else if (c->part == MESSAGE)
        while (calls--)
            run(job, message);
    else if (c->part == SETUP)
        while (calls--)
            setup(job);
    else if (c->part == WHOLE)
        while (calls--)
            setup(job), run(job, message);
    return ticks() - start;
}

/* Contestants may share a library, and so its key. */
static void enter(const struct contestant *c) {
    if (c->part != NOTHING)
        c->setup(c->piece[0].job);
    helpers_start(c);
}

static void calibrate(struct contestant *c, int rounds) {
    enter(c);
    uint64_t taken = time_calls(c, c->calls = 1);
    while (taken < WARM_UP && (taken = time_calls(c, c->calls)) < SAMPLE)
        c->calls *= 2;
    helpers_stop();
    uint64_t affordable = BUDGET / taken > FEWEST_SAMPLES ? BUDGET / taken : FEWEST_SAMPLES;
    c->stride = rounds / affordable ? rounds / affordable : 1;
}

static void sample(const struct contestant *c, int index) {
    int64_t counts[COUNTERS];
    enter(c);
    /* The others have just pushed it out of the caches and the predictors. */
    if (c->stride == 1)
        time_calls(c, c->calls);
    counters_start();
    uint64_t taken = time_calls(c, c->calls);
    counters_stop(counts);
    helpers_stop();
    printf("sample %d %ld %" PRIu64 " %" PRId64 " %" PRId64 " %" PRId64 "\n", index, c->calls,
           taken, counts[0], counts[1], counts[2]);
}

static void write_answer(struct contestant *c, const char *path) {
    for (struct piece *p = c->piece; p < c->piece + c->pieces; p++)
        memcpy(p->message, p->original, p->job->length);
    c->part = MESSAGE;
    enter(c);
    time_calls(c, 1);
    helpers_stop();
    FILE *file = fopen(path, "wb");
    for (struct piece *p = c->piece; file && p < c->piece + c->pieces; p++)
        fwrite(p->message, 1, p->job->length, file);
    if (!file || fclose(file))
        err(2, "%s", path);
}

int main(int argc, char **argv) {
    int count = (argc - 3) / 4;
    if (count < 1)
        errx(2, "the arguments are listed in timer.c");
    int cpu = pin_to(atoi(argv[1])), rounds = atoi(argv[2]);
    struct contestant *all = pages(count * sizeof *all),
                      nothing = {.part = NOTHING, .pieces = 1, .calls = 1};
    for (int i = 0; i < count; i++)
        load(&all[i], argv + 3 + 4 * i);
    counters_open();

    int64_t first_nanosecond = nanoseconds();
    uint64_t first_tick = ticks();
    while (ticks() - first_tick < WARM_UP)
        continue;
    for (int i = 0; i < count; i++)
        calibrate(&all[i], rounds);
    for (int i = 0; i < OVERHEAD_SAMPLES; i++)
        sample(&nothing, -1);
    for (int round = 0; round < rounds; round++)
        for (int i = round; i < round + count; i++)
            if (round % all[i % count].stride == 0)
                sample(&all[i % count], i % count);
    printf("clock %d %" PRIu64 " %" PRId64 "\n", cpu, ticks() - first_tick,
           nanoseconds() - first_nanosecond);
    for (int i = 0; i < count; i++)
        write_answer(&all[i], argv[6 + 4 * i]);
    return 0;
}
