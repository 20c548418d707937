/* Each MARK writes to a heap block. test_locals.py lists what each is called, in this order. */
#include <stdlib.h>

#define APART __attribute__((noinline))
#define MARK(place) (*(volatile __typeof__(place) *)&(place) = 1)

volatile int one = 1;

APART void matrix(int n, double scale, double A[8][16], int *v) {
    MARK(A[3][5]);
    MARK(v[9]);
}

APART void many(long a, long b, long c, long d, long e, double x, long f, long g, int *eighth) {
    MARK(eighth[2]);
}

APART void middle(int *part) {
    MARK(part[1]);
    MARK(part[-1]);
}

APART void both(int *from, int *to) {
    MARK(to[0]);
}

APART void halve(int *half, int depth) {
    if (depth)
        halve(half + 20, depth - 1);
    MARK(half[25]);
}

static inline __attribute__((always_inline)) void inner(int *v) {
    MARK(v[0]);
}

APART void outer(int *v) {
    inner(v + 4);
    MARK(v[5]);
}

APART void any_rows(int n, double rows[n][n]) {
    MARK(rows[1][1]);
}

APART void untyped(void *bytes) {
    MARK(((int *)bytes)[3]);
}

int main(void) {
    void *grid = malloc(8 * 16 * sizeof(double));
    int *list = malloc(100 * sizeof(int));
    matrix(one, one, grid, list);
    many(one, one, one, one, one, one, one, one, list);
    middle(list + 50);
    both(list, list + 50);
    halve(list, one);
    outer(list);
    any_rows(one + 7, grid);
    untyped(list);
    MARK(list[0]);
}
