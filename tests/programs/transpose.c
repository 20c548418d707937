/* usage: transpose ROWS COLS TILE [held]. The matrices are line-aligned and 256 KiB apart. */
#include <stdlib.h>

int A[256 * 256] __attribute__((aligned(1024))), B[256 * 256] __attribute__((aligned(1024)));

void transpose(int rows, int cols, int tile, int held, int a[rows][cols], int b[cols][rows]) {
    for (int top = 0; top < rows; top += tile)
        for (int left = 0; left < cols; left += tile)
            for (int i = top; i < top + tile && i < rows; i++) {
                int row[8];
                for (int j = 0; held && j < 8; j++)
                    row[j] = a[i][left + j];
                for (int j = left; j < left + tile && j < cols; j++)
                    b[j][i] = held ? row[j - left] : a[i][j];
            }
}

int main(int argc, char **argv) {
    for (int i = 0; i < 256 * 256; i++)
        A[i] = i;
    transpose(atoi(argv[1]), atoi(argv[2]), atoi(argv[3]), argc > 4, (void *)A, (void *)B);
    return B[1] != atoi(argv[2]);
}
