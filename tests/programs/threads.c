/* Threads that wait for each other in many ways. The argument names one. */
#define _GNU_SOURCE
#include <errno.h>
#include <pthread.h>
#include <sched.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/select.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <time.h>
#include <unistd.h>

enum { THREADS = 4, TURNS = 2000 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, other_lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static pthread_spinlock_t spin_lock;
static pthread_barrier_t barrier;
static pthread_t handles[THREADS];
static sem_t semaphore;
static atomic_long turn;
static volatile long total;
static int ends[2];

static void locks(long id) {
    for (int i = 0; i < TURNS; i++) {
        pthread_mutex_lock(&lock);
        total = total * 31 % 1000003 + id;
        pthread_mutex_unlock(&lock);
    }
}

static void races(long id) {
    for (int i = 0; i < TURNS; i++)
        total += id;
}

static void spin_locks(long id) {
    for (int i = 0; i < TURNS; i++) {
        pthread_spin_lock(&spin_lock);
        total += id;
        pthread_spin_unlock(&spin_lock);
    }
}

static void spins(long id) {
    for (long round = 0; round < 5; round++) {
        while (turn != round * THREADS + id)
            continue;
        total++, turn++;
    }
}

static void barriers(long id) {
    for (int i = 0; i < 50; i++)
        if (pthread_barrier_wait(&barrier) == PTHREAD_BARRIER_SERIAL_THREAD)
            total++;
}

static void conditions(long id) {
    pthread_mutex_lock(&lock);
    while (turn != THREADS - 1 - id)
        pthread_cond_wait(&changed, &lock);
    total = total * 10 + id, turn++;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
}

static void sleeps(long id) {
    sleep(100 * (THREADS - id));
    total = total * 10 + id;
}

static void times_out(long id) {
    struct timespec until;
    clock_gettime(CLOCK_REALTIME, &until);
    until.tv_sec += 100 * (THREADS - id);
    if (sem_timedwait(&semaphore, &until) == -1 && errno == ETIMEDOUT)
        total = total * 10 + id;
}

/* More than a pipe holds. */
static void pipes(long id) {
    static char sent[200000], taken[1000];
    if (id == 1 && write(ends[1], sent, sizeof sent) == sizeof sent)
        close(ends[1]);
    for (long count; id == 0 && (count = read(ends[0], taken, sizeof taken)) > 0;)
        total += count;
}

static void selects(long id) {
    fd_set wanted;
    FD_ZERO(&wanted);
    FD_SET(ends[0], &wanted);
    if (id == 0 && select(ends[0] + 1, &wanted, NULL, NULL, &(struct timeval){5}) == 0)
        total += FD_ISSET(ends[0], &wanted) ? 100 : 10;
    FD_SET(ends[0], &wanted);
    if (id == 0)
        total += select(ends[0] + 1, &wanted, NULL, NULL, NULL);
    if (id == 1 && sleep(10) == 0 && write(ends[1], "", 1) != 1)
        abort();
}

static void places(long id) {
    long core = sched_getcpu();
    pthread_mutex_lock(&lock);
    total += core << 4 * id;
    pthread_mutex_unlock(&lock);
}

static void counts_cores(long id) {
    total = sysconf(_SC_NPROCESSORS_ONLN);
}

static void deadlocks(long id) {
    pthread_mutex_lock(id % 2 ? &lock : &other_lock); /* first */
    usleep(10);
    pthread_mutex_lock(id % 2 ? &other_lock : &lock); /* second */
    total++;
}

static void add_one(void *unused) {
    total++;
}

static void cancels(long id) {
    sleep(1);
    for (int other = 1; id == 0 && other < THREADS; other++)
        usleep(10), pthread_cancel(handles[other]);
    pthread_cleanup_push(add_one, NULL);
    if (id == 1)
        sleep(10);
    if (id == 2)
        sem_wait(&semaphore);
    if (id == 3 && read(ends[0], ends, 1))
        abort();
    pthread_cleanup_pop(0);
}

static void cancels_a_loop(long id) {
    if (id == 0)
        usleep(10), pthread_cancel(handles[1]);
    pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    /* Two threads that contend take very short turns, and the scheduler gives up after so many. */
    while (id <= 1)
        __atomic_fetch_add(&total, 1, __ATOMIC_SEQ_CST);
}

static void add_signal(int number) {
    total += pthread_self() == handles[1] ? number : 1000;
}

static void signals(long id) {
    sigset_t awaited;
    int number;
    sigemptyset(&awaited);
    sigaddset(&awaited, SIGUSR2);
    pthread_sigmask(SIG_BLOCK, &awaited, NULL);
    signal(SIGUSR1, add_signal);
    if (id == 0)
        sleep(1), pthread_kill(handles[1], SIGUSR1), sleep(1), pthread_kill(handles[2], SIGUSR2);
    if (id == 1)
        pause();
    if (id == 2 && sigwait(&awaited, &number) == 0)
        total += number;
}

static void sockets(long id) {
    struct sockaddr_un name = {AF_UNIX, "socket"};
    struct sockaddr *address = (struct sockaddr *)&name;
    sprintf(name.sun_path, "socket-%d", getpid());
    int own = socket(AF_UNIX, SOCK_STREAM, 0);
    char text[9];
    if (id == 0 && bind(own, address, sizeof name) == 0 && listen(own, 1) == 0)
        total = read(accept(own, NULL, NULL), text, sizeof text), unlink(name.sun_path);
    if (id == 1 && sleep(1) == 0 && connect(own, address, sizeof name) == 0 && sleep(1) == 0)
        send(own, "hello", 5, 0);
}

static void reads_seeds(long id) {
    unsigned core;
    total += __builtin_ia32_rdtscp(&core) + __builtin_ia32_rdtsc() + time(NULL) + clock();
    total += *(int *)getauxval(AT_RANDOM);
}

static void draws(long id) {
    total = getrandom(ends, sizeof *ends, 0);
}

#define WAY(name) {#name, name}
static const struct way {
    const char *name;
    void (*work)(long);
} *chosen, ways[] = {WAY(locks),          WAY(races),        WAY(spin_locks), WAY(spins),
                     WAY(barriers),       WAY(conditions),   WAY(sleeps),     WAY(times_out),
                     WAY(pipes),          WAY(selects),      WAY(places),     WAY(draws),
                     WAY(reads_seeds),    WAY(counts_cores), WAY(deadlocks),  WAY(cancels),
                     WAY(cancels_a_loop), WAY(signals),      WAY(sockets)};

static void *start(void *id) {
    chosen->work((long)id);
    return NULL;
}

int main(int count, char **arguments) {
    for (chosen = ways; strcmp(chosen->name, arguments[count - 1]);)
        chosen++;
    pthread_spin_init(&spin_lock, 0);
    pthread_barrier_init(&barrier, NULL, THREADS);
    if (sem_init(&semaphore, 0, 0) || pipe(ends))
        return 1;
    for (long id = 0; id < THREADS; id++)
        pthread_create(&handles[id], NULL, start, (void *)id);
    for (long id = 0; id < THREADS; id++)
        pthread_join(handles[id], NULL);
    printf("%ld", total);
}
