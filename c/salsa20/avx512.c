/* Salsa20 on sixteen blocks at once. AVX-512 rotates in one instruction and has 32 registers, so
 * a step is three instructions and nothing spills. Valgrind cannot run it. */
#define LANES 16
#include "lanes.h"

/* After the small transpositions, the 128 bits numbered n of v[quarter][i] are that quarter of
 * block 4n + i. A second transposition, of those 128-bit parts, gives whole blocks. */
INLINE void xor_blocks(uint8_t *data, const vector x[16]) {
    enum { LOW_PAIRS = 0x44, HIGH_PAIRS = 0xee, EVEN = 0x88, ODD = 0xdd };
    __m512i v[4][4];
    UNROLLED(quarter, 4) {
        UNROLLED(i, 4) {
            v[quarter][i] = (__m512i)x[4 * quarter + i];
        }
        TRANSPOSE_QUARTETS(_mm512, v[quarter]);
    }
    UNROLLED(i, 4) {
        __m512i low01 = _mm512_shuffle_i32x4(v[0][i], v[1][i], LOW_PAIRS);
        __m512i low23 = _mm512_shuffle_i32x4(v[2][i], v[3][i], LOW_PAIRS);
        __m512i high01 = _mm512_shuffle_i32x4(v[0][i], v[1][i], HIGH_PAIRS);
        __m512i high23 = _mm512_shuffle_i32x4(v[2][i], v[3][i], HIGH_PAIRS);
        XOR_INTO(data + i * SALSA20_BLOCK, _mm512_shuffle_i32x4(low01, low23, EVEN));
        XOR_INTO(data + (4 + i) * SALSA20_BLOCK, _mm512_shuffle_i32x4(low01, low23, ODD));
        XOR_INTO(data + (8 + i) * SALSA20_BLOCK, _mm512_shuffle_i32x4(high01, high23, EVEN));
        XOR_INTO(data + (12 + i) * SALSA20_BLOCK, _mm512_shuffle_i32x4(high01, high23, ODD));
    }
}
