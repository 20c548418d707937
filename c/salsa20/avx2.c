/* Salsa20 on eight blocks at once. Vector i holds word i of every block, so the rounds are the
 * scalar code with wider words and need no shuffles. The price is one transposition at the end,
 * to put each block's words side by side. */
#include <immintrin.h>

#include "salsa20.h"

enum { LANES = 8 };
const size_t salsa20_batch_bytes = LANES * SALSA20_BLOCK;

/* AVX2 has no rotation: it takes two shifts and an OR. */
#define ROTATE(v, bits) (_mm256_slli_epi32(v, bits) | _mm256_srli_epi32(v, 32 - (bits)))
#define STEP(target, p, q, bits) (target ^= ROTATE(_mm256_add_epi32(p, q), bits))
#define QUARTER_ROUND(a, b, c, d)                                                                  \
    (STEP(b, a, d, 7), STEP(c, b, a, 9), STEP(d, c, b, 13), STEP(a, d, c, 18))

/* Transposes the 4 x 4 words in each half of four vectors. */
static inline __attribute__((always_inline)) void transpose_halves(__m256i v[4]) {
    __m256i low01 = _mm256_unpacklo_epi32(v[0], v[1]), high01 = _mm256_unpackhi_epi32(v[0], v[1]);
    __m256i low23 = _mm256_unpacklo_epi32(v[2], v[3]), high23 = _mm256_unpackhi_epi32(v[2], v[3]);
    v[0] = _mm256_unpacklo_epi64(low01, low23);
    v[1] = _mm256_unpackhi_epi64(low01, low23);
    v[2] = _mm256_unpacklo_epi64(high01, high23);
    v[3] = _mm256_unpackhi_epi64(high01, high23);
}

static inline __attribute__((always_inline)) void xor_into(uint8_t *data, __m256i keystream) {
    _mm256_storeu_si256((__m256i *)data, _mm256_loadu_si256((__m256i *)data) ^ keystream);
}

/* Eight words of all eight blocks: blocks 0 to 3 are in the low halves, 4 to 7 in the high. */
static inline __attribute__((always_inline)) void xor_half_blocks(uint8_t *data, __m256i x[8]) {
    transpose_halves(x);
    transpose_halves(x + 4);
    UNROLLED(i, 4) {
        xor_into(data + i * SALSA20_BLOCK, _mm256_permute2x128_si256(x[i], x[4 + i], 0x20));
        xor_into(data + (4 + i) * SALSA20_BLOCK, _mm256_permute2x128_si256(x[i], x[4 + i], 0x31));
    }
}

void salsa20_xor_batches(const struct salsa20_state *state, uint64_t block, uint8_t *data,
                         size_t batches) {
    __m256i input[16], x[16];
    UNROLLED(i, 16) {
        input[i] = _mm256_set1_epi32(state->word[i]);
    }
    for (; batches > 0; batches--, block += LANES, data += LANES * SALSA20_BLOCK) {
        /* Eight 64-bit block numbers, in the order that separates into lanes 0 to 7. */
        __m256i first = _mm256_set1_epi64x(block);
        __m256 p = (__m256)_mm256_add_epi64(first, _mm256_setr_epi64x(0, 1, 4, 5));
        __m256 q = (__m256)_mm256_add_epi64(first, _mm256_setr_epi64x(2, 3, 6, 7));
        input[8] = (__m256i)_mm256_shuffle_ps(p, q, _MM_SHUFFLE(2, 0, 2, 0));
        input[9] = (__m256i)_mm256_shuffle_ps(p, q, _MM_SHUFFLE(3, 1, 3, 1));

        UNROLLED(i, 16) {
            x[i] = input[i];
        }
        for (unsigned left = state->rounds; left > 0; left -= 2)
            DOUBLE_ROUND(x);
        UNROLLED(i, 16) {
            x[i] = _mm256_add_epi32(x[i], input[i]);
        }
        xor_half_blocks(data, x);
        xor_half_blocks(data + SALSA20_BLOCK / 2, x + 8);
    }
}
