#include "../salsa20/salsa20.h"
#include "kernel.h"
#include "words.h"

enum { ROUNDS, FIRST_BLOCK, CORE_ONLY };

static struct salsa20_state initial_state;

void kernel_setup(const struct job *job) {
    static const uint8_t sigma[] = "expand 32-byte k";
    uint32_t *word = initial_state.word;
    for (int i = 0; i < 4; i++) {
        word[5 * i] = WORD32(sigma + 4 * i);
        word[1 + i] = WORD32(job->secret + 4 * i);
        word[11 + i] = WORD32(job->secret + 16 + 4 * i);
    }
    word[6] = WORD32(job->public_value);
    word[7] = WORD32(job->public_value + 4);
    initial_state.rounds = job->option[ROUNDS];
}

void kernel_run(const struct job *job, uint8_t *message) {
    if (!job->option[CORE_ONLY])
        salsa20_xor(&initial_state, job->option[FIRST_BLOCK], message, job->length);
    else
        for (size_t at = 0; at < job->length; at += salsa20_batch_bytes)
            salsa20_core(message + at, initial_state.rounds);
}
