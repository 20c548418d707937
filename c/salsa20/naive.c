/* Salsa20 as it is first explained: a round works on the columns of a 4 x 4 matrix and then
 * transposes it, so that the next round works on what were the rows. The matrix stays in memory,
 * and the transposition moves twelve words that never needed to move. */
#include "../harness/words.h"
#include "salsa20.h"

const size_t salsa20_batch_bytes = SALSA20_BLOCK;

/* Starts below the diagonal and goes down column c, wrapping round. */
static void quarter_round(uint32_t matrix[4][4], unsigned c) {
    static const unsigned rotation[4] = {7, 9, 13, 18};
    for (unsigned step = 0; step < 4; step++) {
        unsigned row = c + 1 + step;
        uint32_t sum = matrix[(row + 3) % 4][c] + matrix[(row + 2) % 4][c];
        matrix[row % 4][c] ^= ROTATE_LEFT32(sum, rotation[step]);
    }
}

static void transpose(uint32_t matrix[4][4]) {
    for (int r = 0; r < 4; r++) {
        for (int c = 0; c < r; c++) {
            uint32_t word = matrix[r][c];
            matrix[r][c] = matrix[c][r];
            matrix[c][r] = word;
        }
    }
}

static void core(uint8_t output[SALSA20_BLOCK], const uint32_t input[16], unsigned rounds) {
    uint32_t matrix[4][4];
    for (int i = 0; i < 16; i++)
        matrix[i / 4][i % 4] = input[i];
    for (unsigned round = 0; round < rounds; round++) {
        for (unsigned c = 0; c < 4; c++)
            quarter_round(matrix, c);
        transpose(matrix);
    }
    for (int i = 0; i < 16; i++)
        WORD32(output + 4 * i) = matrix[i / 4][i % 4] + input[i];
}

void salsa20_xor_batches(const struct salsa20_state *state, uint64_t block, uint8_t *data,
                         size_t batches) {
    uint32_t input[16];
    uint8_t keystream[SALSA20_BLOCK];
    for (int i = 0; i < 16; i++)
        input[i] = state->word[i];

    for (; batches > 0; batches--, block++, data += SALSA20_BLOCK) {
        input[8] = (uint32_t)block;
        input[9] = (uint32_t)(block >> 32);
        core(keystream, input, state->rounds);
        for (int i = 0; i < SALSA20_BLOCK; i++)
            data[i] ^= keystream[i];
    }
}

void salsa20_core(void *batch, unsigned rounds) {
    core(batch, batch, rounds);
}
