/* Salsa20 with the transposition done by naming: column rounds and row rounds alternate on
 * sixteen variables. x86-64 has fifteen free registers, so a few words spill to the stack. */
#include "../harness/words.h"
#include "salsa20.h"

const size_t salsa20_batch_bytes = SALSA20_BLOCK;

#define QUARTER_ROUND(a, b, c, d)                                                                  \
    (b ^= ROTATE_LEFT32(a + d, 7), c ^= ROTATE_LEFT32(b + a, 9), d ^= ROTATE_LEFT32(c + b, 13),    \
     a ^= ROTATE_LEFT32(d + c, 18))

void salsa20_xor_batches(const struct salsa20_state *state, uint64_t block, uint8_t *data,
                         size_t batches) {
    for (; batches > 0; batches--, block++, data += SALSA20_BLOCK) {
        uint32_t input[16], x[16];
        UNROLLED(i, 16) {
            input[i] = state->word[i];
        }
        input[8] = (uint32_t)block;
        input[9] = (uint32_t)(block >> 32);

        UNROLLED(i, 16) {
            x[i] = input[i];
        }
        for (unsigned left = state->rounds; left > 0; left -= 2)
            DOUBLE_ROUND(x);
        UNROLLED(i, 16) {
            WORD32(data + 4 * i) ^= x[i] + input[i];
        }
    }
}
