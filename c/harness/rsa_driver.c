/* Only passes pointers: all of the arithmetic is in asm/rsa. */
#include "kernel.h"

enum { LIMBS, EXPONENT_BITS };

/* The same layout as in asm/rsa/rsa.inc, where the routines' contract stands. */
struct modulus {
    uint64_t n[64];
    uint64_t r_squared[64];
    uint64_t limbs;
    uint64_t minus_inverse;
    uint64_t given_limbs;
};

void modexp_prepare(struct modulus *m, const void *n, size_t limbs);
void modexp(void *x, const void *exponent, size_t exponent_bits, const struct modulus *m);

static struct modulus modulus __attribute__((aligned(64)));

void kernel_setup(const struct job *job) {
    modexp_prepare(&modulus, job->public_value, job->option[LIMBS]);
}

void kernel_run(const struct job *job, uint8_t *message) {
    for (size_t at = 0; at < job->length; at += 8 * job->option[LIMBS])
        modexp(message + at, job->secret, job->option[EXPONENT_BITS], &modulus);
}
