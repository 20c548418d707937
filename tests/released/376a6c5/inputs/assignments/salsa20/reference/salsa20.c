/* Salsa20 with the state in variables, and whole blocks XORed a word at a time. */
#include <string.h>

#include "salsa20.h"

#define ROTATE(word, bits) ((word) << (bits) | (word) >> (32 - (bits)))
#define QUARTER(a, b, c, d)                                                                        \
    (x[b] ^= ROTATE(x[a] + x[d], 7), x[c] ^= ROTATE(x[b] + x[a], 9),                               \
     x[d] ^= ROTATE(x[c] + x[b], 13), x[a] ^= ROTATE(x[d] + x[c], 18))

static void xor_block(uint8_t *data, const uint32_t input[16]) {
    uint32_t x[16];
#pragma GCC unroll 16
    for (int i = 0; i < 16; i++)
        x[i] = input[i];
    for (int round = 0; round < 20; round += 2) {
        QUARTER(0, 4, 8, 12), QUARTER(5, 9, 13, 1), QUARTER(10, 14, 2, 6), QUARTER(15, 3, 7, 11);
        QUARTER(0, 1, 2, 3), QUARTER(5, 6, 7, 4), QUARTER(10, 11, 8, 9), QUARTER(15, 12, 13, 14);
    }
#pragma GCC unroll 16
    for (int i = 0; i < 16; i++) {
        uint32_t word;
        memcpy(&word, data + 4 * i, 4);
        word ^= x[i] + input[i];
        memcpy(data + 4 * i, &word, 4);
    }
}

void salsa20_xor(uint8_t *data, size_t length, const uint8_t key[32], const uint8_t nonce[8]) {
    uint32_t input[16] = {[0] = 0x61707865, [5] = 0x3320646e, [10] = 0x79622d32, [15] = 0x6b206574};
    memcpy(input + 1, key, 16);
    memcpy(input + 11, key + 16, 16);
    memcpy(input + 6, nonce, 8);
    for (; length >= 64; length -= 64, data += 64) {
        xor_block(data, input);
        input[9] += ++input[8] == 0;
    }
    if (length > 0) {
        uint8_t last[64] = {0};
        memcpy(last, data, length);
        xor_block(last, input);
        memcpy(data, last, length);
    }
}
