/* threads busy|locking|unequal TURNS: four threads, each scattering over a table of its own. */
#include <pthread.h>
#include <stdlib.h>

enum { THREADS = 4, ENTRIES = 1 << 12, STEPS_A_TURN = 6 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static unsigned tables[THREADS][ENTRIES];
static long turns, total;
static char kind;

static void *work(void *number) {
    unsigned *table = tables[(long)number], state = 1;
    long own_turns = kind == 'u' && number ? turns / 1000 : turns;
    for (long turn = 0; turn < own_turns; turn++) {
        for (int step = 0; step < STEPS_A_TURN; step++) {
            state = state * 1664525 + 1013904223;
            table[state >> 20] += state;
        }
        /* With these, a turn is about 100 instructions. */
        if (kind == 'l') {
            pthread_mutex_lock(&lock);
            total++;
            pthread_mutex_unlock(&lock);
        }
    }
    return table;
}

int main(int count, char **arguments) {
    pthread_t threads[THREADS];
    kind = arguments[count - 2][0];
    turns = atol(arguments[count - 1]);
    for (long number = 0; number < THREADS; number++)
        pthread_create(&threads[number], NULL, work, (void *)number);
    for (long number = 0; number < THREADS; number++)
        pthread_join(threads[number], NULL);
    return tables[0][0] == 1 && total < 0;
}
