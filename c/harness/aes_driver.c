#include "../aes/aes.h"
#include "kernel.h"

enum { KEY_BITS, MODE, DECRYPT };
enum { CTR, CBC, ECB };

static struct aes_key round_keys;

void kernel_setup(const struct job *job) {
    if (job->option[DECRYPT] && job->option[MODE] != CTR)
        aes_set_decrypt_key(&round_keys, job->secret, job->option[KEY_BITS]);
    else
        aes_set_encrypt_key(&round_keys, job->secret, job->option[KEY_BITS]);
}

void kernel_run(const struct job *job, uint8_t *message) {
    if (job->option[MODE] == CTR)
        aes_ctr(&round_keys, job->public_value, message, job->length);
    else if (job->option[MODE] == CBC && job->option[DECRYPT])
        aes_cbc_decrypt(&round_keys, job->public_value, message, job->length);
    else if (job->option[MODE] == CBC)
        aes_cbc_encrypt(&round_keys, job->public_value, message, job->length);
    else if (job->option[DECRYPT])
        aes_ecb_decrypt(&round_keys, message, job->length);
    else
        aes_ecb_encrypt(&round_keys, message, job->length);
}
