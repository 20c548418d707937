/* The order ikj within tiles, so that a tile of B is used many times while it is in the cache. */
#include "matmul.h"

enum { TILE = 16 };

#define EACH_TILE(start) for (size_t start = 0; start < n; start += TILE)
#define WITHIN(index, start) for (size_t index = start; index < start + TILE && index < n; index++)

__attribute__((noinline)) static void multiply(size_t n, const double A[restrict n][n],
                                               const double B[restrict n][n],
                                               double C[restrict n][n]) {
    // clang-format off
    EACH_TILE(top) EACH_TILE(middle) EACH_TILE(left)
        WITHIN(i, top) WITHIN(k, middle) WITHIN(j, left)
            C[i][j] += A[i][k] * B[k][j];
    // clang-format on
}
