/* Fills a matrix, calls column_sums and prints the sums. Arguments: the side, a seed. */
#include <stdio.h>
#include <stdlib.h>

int matrix[256 * 256] __attribute__((aligned(4096)));
int sums[256] __attribute__((aligned(64)));

void column_sums(int n, int matrix[n][n], int sums[n]);

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    int n = atoi(argv[1]);
    srand(atoi(argv[2]));
    for (int i = 0; i < n * n; i++)
        matrix[i] = rand() % 1000;

    column_sums(n, (int(*)[n])matrix, sums);

    for (int i = 0; i < n; i++)
        printf("%d\n", sums[i]);
    return 0;
}
