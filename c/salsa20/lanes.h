/* Salsa20 on LANES blocks at once. Vector i holds word i of every block, so the rounds are the
 * scalar code with wider words and need no shuffles. The price is one transposition at the end,
 * to put each block's words side by side. The file that includes this defines LANES, and that
 * last step as xor_blocks. */
#include <immintrin.h>

#include "salsa20.h"

#define INLINE static inline __attribute__((always_inline))

typedef uint32_t vector __attribute__((vector_size(4 * LANES), may_alias));
typedef vector unaligned_vector __attribute__((aligned(1)));

#define XOR_INTO(address, keystream) (*(unaligned_vector *)(address) ^= (vector)(keystream))

/* Transposes the 4 x 4 words in each 128 bits of four vectors. `mm` starts the names of the
 * intrinsics for their width. */
#define TRANSPOSE_QUARTETS(mm, v)                                                                  \
    do {                                                                                           \
        __auto_type low01 = mm##_unpacklo_epi32(v[0], v[1]);                                       \
        __auto_type low23 = mm##_unpacklo_epi32(v[2], v[3]);                                       \
        __auto_type high01 = mm##_unpackhi_epi32(v[0], v[1]);                                      \
        __auto_type high23 = mm##_unpackhi_epi32(v[2], v[3]);                                      \
        v[0] = mm##_unpacklo_epi64(low01, low23);                                                  \
        v[1] = mm##_unpackhi_epi64(low01, low23);                                                  \
        v[2] = mm##_unpacklo_epi64(high01, high23);                                                \
        v[3] = mm##_unpackhi_epi64(high01, high23);                                                \
    } while (0)

const size_t salsa20_batch_bytes = LANES * SALSA20_BLOCK;

INLINE void xor_blocks(uint8_t *data, const vector x[16]);

void salsa20_xor_batches(const struct salsa20_state *state, uint64_t block, uint8_t *data,
                         size_t batches) {
    vector input[16], x[16], lane;
    UNROLLED(i, LANES) {
        lane[i] = i;
    }
    UNROLLED(i, 16) {
        input[i] = (vector){0} + state->word[i];
    }
    for (; batches > 0; batches--, block += LANES, data += LANES * SALSA20_BLOCK) {
        /* A comparison gives -1 in the lanes whose low word wrapped. */
        input[8] = lane + (uint32_t)block;
        input[9] = (uint32_t)(block >> 32) - (vector)(input[8] < lane);
        UNROLLED(i, 16) {
            x[i] = input[i];
        }
        /* Only the block's number changes between batches. With the first rounds apart, the
         * compiler moves the steps that do not depend on it out of this loop. */
        DOUBLE_ROUND(x);
        for (unsigned left = state->rounds - 2; left > 0; left -= 2)
            DOUBLE_ROUND(x);
        UNROLLED(i, 16) {
            x[i] += input[i];
        }
        xor_blocks(data, x);
    }
}

void salsa20_core(void *batch, unsigned rounds) {
    vector *input = batch, x[16];
    CORE(x, input, rounds);
    UNROLLED(i, 16) {
        input[i] = x[i];
    }
}
