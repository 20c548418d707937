/* The three loops in any order: OUTER, MIDDLE and INNER are i, j and k. Only the inner one matters
 * much. With j it walks along rows of B and C, with i down columns of A and C, and with k along A
 * and down B. */
#include "matmul.h"

__attribute__((noinline)) static void multiply(size_t n, const double A[restrict n][n],
                                               const double B[restrict n][n],
                                               double C[restrict n][n]) {
    for (size_t OUTER = 0; OUTER < n; OUTER++)
        for (size_t MIDDLE = 0; MIDDLE < n; MIDDLE++)
            for (size_t INNER = 0; INNER < n; INNER++)
                C[i][j] += A[i][k] * B[k][j];
}
