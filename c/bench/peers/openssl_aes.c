/* OpenSSL's EVP, used as `openssl speed` does: set up once, then one update for each message.
 * Peers declare what they call, so that they build without the libraries' headers. */
#include "../../harness/kernel.h"

enum { KEY_BITS, MODE, DECRYPT };

void *EVP_CIPHER_CTX_new(void);
const void *EVP_get_cipherbyname(const char *name);
int EVP_CipherInit_ex(void *context, const void *cipher, void *engine, const uint8_t *key,
                      const uint8_t *iv, int encrypt);
int EVP_CIPHER_CTX_set_padding(void *context, int padding);
int EVP_CipherUpdate(void *context, uint8_t *out, int *written, const uint8_t *in, int length);
const char *OpenSSL_version(int type);

static void *context;

void kernel_setup(const struct job *job) {
    static const char *const names[3][3] = {{"aes-128-ctr", "aes-128-cbc", "aes-128-ecb"},
                                            {"aes-192-ctr", "aes-192-cbc", "aes-192-ecb"},
                                            {"aes-256-ctr", "aes-256-cbc", "aes-256-ecb"}};
    static const char *chosen;
    const char *name = names[job->option[KEY_BITS] / 64 - 2][job->option[MODE]];
    context = context ? context : EVP_CIPHER_CTX_new();
    /* Looking a cipher up is no part of setting a key. */
    const void *cipher = name == chosen ? NULL : EVP_get_cipherbyname(name);
    EVP_CipherInit_ex(context, cipher, NULL, job->secret, job->public_value, !job->option[DECRYPT]);
    if (name != chosen)
        EVP_CIPHER_CTX_set_padding(context, 0);
    chosen = name;
}

void kernel_run(const struct job *job, uint8_t *message) {
    int written;
    EVP_CipherUpdate(context, message, &written, message, job->length);
}

const char *peer_version(void) {
    return OpenSSL_version(0);
}
