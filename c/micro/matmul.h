/* C = C + A B for n x n doubles, stored row by row. The message is A, B and C, one after another.
 * The file that includes this defines `multiply`. */
#include "../harness/kernel.h"

static void multiply(size_t n, const double A[restrict n][n], const double B[restrict n][n],
                     double C[restrict n][n]);

void kernel_setup(const struct job *job) {
    (void)job;
}

void kernel_run(const struct job *job, uint8_t *message) {
    size_t n = job->option[0];
    double(*matrices)[n][n] = (void *)message;
    multiply(n, matrices[0], matrices[1], matrices[2]);
}
