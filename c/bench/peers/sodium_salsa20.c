/* libsodium's Salsa20. Only the 20-round version is vectorised there. */
#include "../../harness/kernel.h"

enum { ROUNDS };

typedef int stream_xor(uint8_t *out, const uint8_t *in, unsigned long long length,
                       const uint8_t *nonce, const uint8_t *key);
stream_xor crypto_stream_salsa20_xor, crypto_stream_salsa2012_xor, crypto_stream_salsa208_xor;
int sodium_init(void);
const char *sodium_version_string(void);

static stream_xor *chosen;

void kernel_setup(const struct job *job) {
    /* Without this, it would stay with its slowest code. */
    if (!chosen)
        sodium_init();
    chosen = job->option[ROUNDS] == 20   ? crypto_stream_salsa20_xor
             : job->option[ROUNDS] == 12 ? crypto_stream_salsa2012_xor
                                         : crypto_stream_salsa208_xor;
}

void kernel_run(const struct job *job, uint8_t *message) {
    chosen(message, message, job->length, job->public_value, job->secret);
}

const char *peer_version(void) {
    return sodium_version_string();
}
