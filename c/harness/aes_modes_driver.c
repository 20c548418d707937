/* A message there and back in CBC, and there and back in CTR: in turn, or on a thread each.
 *
 * Each mode has half of the job's message. It encrypts the first part of that, and decrypts a copy
 * in the second, so that the answer shows both the ciphertext and what came back. */
#include "../aes/aes.h"
#include "words.h"
#include "workers.h"

enum { OPTION_KEY_BITS };
enum { CBC, CTR, MODES };

static const struct job *given;
static uint8_t *halves[MODES];
static size_t length;

static void copy(uint8_t *to, const uint8_t *from) {
    for (size_t at = 0; at < length; at += 8)
        WORD64(to + at) = WORD64(from + at);
}

static void there_and_back(unsigned mode) {
    uint8_t *there = halves[mode], *back = there + length;
    struct aes_key key;
    aes_set_encrypt_key(&key, given->secret, given->option[OPTION_KEY_BITS]);
    if (mode == CBC) {
        aes_cbc_encrypt(&key, given->public_value, there, length);
        copy(back, there);
        aes_set_decrypt_key(&key, given->secret, given->option[OPTION_KEY_BITS]);
        aes_cbc_decrypt(&key, given->public_value, back, length);
    } else {
        aes_ctr(&key, given->public_value, there, length);
        copy(back, there);
        aes_ctr(&key, given->public_value, back, length);
    }
}

void kernel_setup(const struct job *job) {
    (void)job;
}

void kernel_run(const struct job *job, uint8_t *message) {
    given = job;
    length = job->length / (2 * MODES);
    halves[CBC] = message;
    halves[CTR] = message + 2 * length;
    if (worker_count(job) == MODES) {
        run_workers(MODES, there_and_back);
    } else {
        there_and_back(CBC);
        there_and_back(CTR);
    }
}
