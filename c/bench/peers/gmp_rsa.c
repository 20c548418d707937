/* GMP's mpz_powm. It is not constant time, and it prepares the modulus anew in every call. */
#include "../../harness/kernel.h"

enum { LIMBS };
enum { LEAST_FIRST = -1 };

typedef struct {
    int allocated, size;
    void *limbs;
} integer[1];

void __gmpz_init(integer number);
void __gmpz_import(integer number, size_t count, int order, size_t size, int endian, size_t nails,
                   const void *words);
void *__gmpz_export(void *words, size_t *count, int order, size_t size, int endian, size_t nails,
                    const integer number);
void __gmpz_powm(integer result, const integer x, const integer exponent, const integer n);
extern const char *const __gmp_version;

static integer n, exponent, x;

void kernel_setup(const struct job *job) {
    if (!n->limbs)
        __gmpz_init(n), __gmpz_init(exponent), __gmpz_init(x);
    __gmpz_import(n, job->option[LIMBS], LEAST_FIRST, 8, 0, 0, job->public_value);
    __gmpz_import(exponent, job->option[LIMBS], LEAST_FIRST, 8, 0, 0, job->secret);
}

void kernel_run(const struct job *job, uint8_t *message) {
    size_t limbs = job->option[LIMBS], written;
    for (size_t at = 0; at < job->length; at += 8 * limbs) {
        __gmpz_import(x, limbs, LEAST_FIRST, 8, 0, 0, message + at);
        __gmpz_powm(x, x, exponent, n);
        __gmpz_export(message + at, &written, LEAST_FIRST, 8, 0, 0, x);
        __builtin_memset(message + at + 8 * written, 0, 8 * (limbs - written));
    }
}

const char *peer_version(void) {
    return __gmp_version;
}
