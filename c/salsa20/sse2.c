/* Salsa20 on four blocks at once, with instructions that every x86-64 processor has. SSE2 has no
 * rotation, and each instruction overwrites an operand, so a step takes two copies, two shifts
 * and an OR where the scalar code has one ROL. */
#define LANES 4
#include "lanes.h"

INLINE void xor_blocks(uint8_t *data, const vector x[16]) {
    UNROLLED(quarter, 4) {
        __m128i v[4];
        UNROLLED(i, 4) {
            v[i] = (__m128i)x[4 * quarter + i];
        }
        TRANSPOSE_QUARTETS(_mm, v);
        UNROLLED(block, 4) {
            XOR_INTO(data + block * SALSA20_BLOCK + 16 * quarter, v[block]);
        }
    }
}
