/* Fills a matrix, calls column_sums and prints the sums. Arguments: the side, and a seed, or - to
 * take a byte of standard input for each number. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int matrix[256 * 256] __attribute__((aligned(4096)));
int sums[256] __attribute__((aligned(64)));

void column_sums(int n, int matrix[n][n], int sums[n]);

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    int n = atoi(argv[1]), from_input = strcmp(argv[2], "-") == 0;
    srand(atoi(argv[2]));
    for (int i = 0; i < n * n; i++)
        matrix[i] = from_input ? getchar() : rand() % 1000;

    column_sums(n, (int(*)[n])matrix, sums);

    for (int i = 0; i < n; i++)
        printf("%d\n", sums[i]);
    return 0;
}
