/* Fills A, calls your transpose, and prints B. Arguments: rows, columns, seed. */
#include <stdio.h>
#include <stdlib.h>

enum { MOST = 256 };

/* Each starts on a line, and they are 262,144 bytes apart. */
int A[MOST * MOST] __attribute__((aligned(4096)));
int B[MOST * MOST] __attribute__((aligned(4096)));

void transpose(int rows, int cols, int A[rows][cols], int B[cols][rows]);

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    int rows = atoi(argv[1]), cols = atoi(argv[2]);
    unsigned random = atoi(argv[3]);
    for (int i = 0; i < rows * cols; i++)
        A[i] = random = random * 1664525 + 1013904223;

    transpose(rows, cols, (int(*)[cols])A, (int(*)[rows])B);

    for (int i = 0; i < rows * cols; i++)
        printf("%08x%c", B[i], (i + 1) % rows ? ' ' : '\n');
    return 0;
}
