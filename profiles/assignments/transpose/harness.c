/* Fills A, calls your transpose, and prints B. Arguments: rows, columns, and a seed, or - to
 * read A from standard input. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MOST = 256 };

/* Each starts on a line, and they are 262,144 bytes apart. */
int A[MOST * MOST] __attribute__((aligned(4096)));
int B[MOST * MOST] __attribute__((aligned(4096)));

void transpose(int rows, int cols, int A[rows][cols], int B[cols][rows]);

/* In hex. With printf, this would be most of the work of grading. */
static void print_row(const int *row, int length) {
    char line[9 * MOST], *end = line;
    for (int i = 0; i < length; i++) {
        for (int shift = 28; shift >= 0; shift -= 4)
            *end++ = "0123456789abcdef"[(unsigned)row[i] >> shift & 15];
        *end++ = i + 1 < length ? ' ' : '\n';
    }
    fwrite(line, 1, end - line, stdout);
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    int rows = atoi(argv[1]), cols = atoi(argv[2]);
    if (strcmp(argv[3], "-") == 0) {
        ssize_t bytes = rows * cols * sizeof *A;
        if (read(STDIN_FILENO, A, bytes) != bytes)
            return 2;
    } else {
        unsigned random = atoi(argv[3]);
        for (int i = 0; i < rows * cols; i++)
            A[i] = random = random * 1664525 + 1013904223;
    }

    transpose(rows, cols, (int(*)[cols])A, (int(*)[rows])B);

    for (int i = 0; i < cols; i++)
        print_row(B + i * rows, rows);
    return 0;
}
