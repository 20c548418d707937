/* Each call of `mark` writes one int. test_locals.py lists what each is called, in this order. */
#include <pthread.h>
#include <setjmp.h>
#include <stdint.h>

#define APART __attribute__((noinline))

int twice[16];
volatile int one = 1;
static jmp_buf back;
static int *volatile stale;

APART void mark(int *place) {
    *(volatile int *)place = 1;
}

APART void through(int rows[32][32]) {
    mark(&rows[31][2]);
}

APART void share_a_slot(void) {
    {
        int first[100];
        mark(&first[7]);
    }
    {
        int second[10][10];
        mark(&second[0][7]);
    }
    {
        struct {
            int cells[100];
        } no_array;
        mark(&no_array.cells[7]);
    }
    int last[100];
    mark(&last[7]);
}

APART void recurse(int depth, int *above) {
    int level[20];
    if (depth)
        recurse(depth - 1, level);
    mark(&level[depth]);
    mark(&above[10 + depth]);
}

static inline __attribute__((always_inline)) void inlined(void) {
    int twice[12];
    mark(&twice[11]);
}

APART void aligned(void) {
    int lined[64] __attribute__((aligned(64)));
    mark(&lined[63]);
}

APART void of_any_length(int length) {
    int fixed[10], varying[length];
    mark(&varying[1]);
    mark(&fixed[1]);
}

APART void jump(void) {
    int left[500];
    stale = &left[100];
    mark(stale);
    longjmp(back, 1);
}

APART void mark_stale(void) {
    mark(stale);
}

/* With optimisation, its last call is a jump. */
APART void hand_on(void) {
    {
        int done[500];
        stale = &done[100];
        mark(stale);
    }
    mark_stale();
}

APART void *work(void *shared) {
    int own[30];
    mark(&own[29]);
    mark(shared);
    return 0;
}

int main(void) {
    int a[32][32];
    pthread_t thread;
    mark(&a[3][5]);
    through(a);
    share_a_slot();
    recurse(one, a[0]);
    inlined();
    mark(&twice[11]);
    aligned();
    of_any_length(one + 9);
    if (!setjmp(back))
        jump();
    mark_stale();
    hand_on();
    pthread_create(&thread, 0, work, &a[1][1]);
    pthread_join(thread, 0);
    mark(&a[0][0]);
}
