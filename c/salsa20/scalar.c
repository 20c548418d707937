/* Salsa20 with the transposition done by naming: column rounds and row rounds alternate on
 * sixteen variables. x86-64 has fifteen free registers, so a few words spill to the stack. */
#include "../harness/words.h"
#include "salsa20.h"

const size_t salsa20_batch_bytes = SALSA20_BLOCK;

void salsa20_xor_batches(const struct salsa20_state *state, uint64_t block, uint8_t *data,
                         size_t batches) {
    for (; batches > 0; batches--, block++, data += SALSA20_BLOCK) {
        uint32_t input[16], x[16];
        UNROLLED(i, 16) {
            input[i] = state->word[i];
        }
        input[8] = (uint32_t)block;
        input[9] = (uint32_t)(block >> 32);
        CORE(x, input, state->rounds);
        UNROLLED(i, 16) {
            WORD32(data + 4 * i) ^= x[i];
        }
    }
}

void salsa20_core(void *batch, unsigned rounds) {
    uint32_t *input = batch, x[16];
    CORE(x, input, rounds);
    UNROLLED(i, 16) {
        input[i] = x[i];
    }
}
