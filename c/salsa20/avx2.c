/* Salsa20 on eight blocks at once. AVX2 has no rotation: it takes two shifts and an OR. */
#define LANES 8
#include "lanes.h"

/* After the small transpositions, blocks 0 to 3 are in the low halves and 4 to 7 in the high. */
INLINE void xor_blocks(uint8_t *data, const vector x[16]) {
    UNROLLED(half, 2) {
        __m256i v[4], w[4];
        UNROLLED(i, 4) {
            v[i] = (__m256i)x[8 * half + i];
            w[i] = (__m256i)x[8 * half + 4 + i];
        }
        TRANSPOSE_QUARTETS(_mm256, v);
        TRANSPOSE_QUARTETS(_mm256, w);
        UNROLLED(block, 4) {
            uint8_t *at = data + block * SALSA20_BLOCK + 32 * half;
            XOR_INTO(at, _mm256_permute2x128_si256(v[block], w[block], 0x20));
            XOR_INTO(at + 4 * SALSA20_BLOCK, _mm256_permute2x128_si256(v[block], w[block], 0x31));
        }
    }
}
