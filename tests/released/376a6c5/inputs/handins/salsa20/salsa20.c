/* Salsa20, step by step as its specification has it. This is correct; make it cheap. */
#include "salsa20.h"

static uint32_t rotate(uint32_t word, int bits) {
    return word << bits | word >> (32 - bits);
}

static uint32_t little_endian(const uint8_t *bytes) {
    return bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
}

/* A round on the columns of the 4 x 4 matrix, which is then transposed. */
static void one_round(uint32_t x[16]) {
    static const int bits[4] = {7, 9, 13, 18};
    uint32_t transposed[16];
    for (int column = 0; column < 4; column++) {
        for (int step = 0; step < 4; step++) {
            int at = 5 * column + 4 * (step + 1);
            x[at % 16] ^= rotate(x[(at + 12) % 16] + x[(at + 8) % 16], bits[step]);
        }
    }
    for (int i = 0; i < 16; i++)
        transposed[i] = x[i % 4 * 4 + i / 4];
    for (int i = 0; i < 16; i++)
        x[i] = transposed[i];
}

void salsa20_xor(uint8_t *data, size_t length, const uint8_t key[32], const uint8_t nonce[8]) {
    for (size_t start = 0; start < length; start += 64) {
        uint32_t input[16], x[16];
        for (int i = 0; i < 4; i++) {
            input[5 * i] = little_endian((const uint8_t *)"expand 32-byte k" + 4 * i);
            input[1 + i] = little_endian(key + 4 * i);
            input[11 + i] = little_endian(key + 16 + 4 * i);
        }
        input[6] = little_endian(nonce);
        input[7] = little_endian(nonce + 4);
        input[8] = start / 64;
        input[9] = start / 64 >> 32;

        for (int i = 0; i < 16; i++)
            x[i] = input[i];
        for (int round = 0; round < 20; round++)
            one_round(x);
        for (size_t i = 0; i < 64 && start + i < length; i++)
            data[start + i] ^= (x[i / 4] + input[i / 4]) >> 8 * (i % 4);
    }
}
