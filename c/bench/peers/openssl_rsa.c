/* OpenSSL's constant-time exponentiation, with Montgomery's constants made in the set-up. */
#include "../../harness/kernel.h"

enum { LIMBS };

void *BN_CTX_new(void);
void *BN_MONT_CTX_new(void);
void *BN_lebin2bn(const uint8_t *bytes, int length, void *number);
int BN_bn2lebinpad(const void *number, uint8_t *bytes, int length);
int BN_MONT_CTX_set(void *montgomery, const void *n, void *context);
int BN_mod_exp_mont_consttime(void *result, const void *x, const void *exponent, const void *n,
                              void *context, void *montgomery);
const char *OpenSSL_version(int type);

static void *context, *montgomery, *n, *exponent, *x;

void kernel_setup(const struct job *job) {
    if (!context)
        context = BN_CTX_new(), montgomery = BN_MONT_CTX_new();
    n = BN_lebin2bn(job->public_value, 8 * job->option[LIMBS], n);
    exponent = BN_lebin2bn(job->secret, 8 * job->option[LIMBS], exponent);
    BN_MONT_CTX_set(montgomery, n, context);
}

void kernel_run(const struct job *job, uint8_t *message) {
    size_t bytes = 8 * job->option[LIMBS];
    for (size_t at = 0; at < job->length; at += bytes) {
        x = BN_lebin2bn(message + at, bytes, x);
        BN_mod_exp_mont_consttime(x, x, exponent, n, context, montgomery);
        BN_bn2lebinpad(x, message + at, bytes);
    }
}

const char *peer_version(void) {
    return OpenSSL_version(0);
}
