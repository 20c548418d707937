/* The Salsa20 stream cipher (D. J. Bernstein, "Salsa20 specification").
 *
 * Block n of the keystream is the core function of the state with n in words 8 and 9. Blocks are
 * independent, which is what the vector implementations use.
 *
 * This is teaching material. Do not use it to protect real data. */
#ifndef SALSA20_H
#define SALSA20_H

#include <stddef.h>
#include <stdint.h>

enum { SALSA20_BLOCK = 64, SALSA20_MAX_BATCH = 16 * SALSA20_BLOCK };

struct salsa20_state {
    uint32_t word[16]; /* constants, key and nonce; words 8 and 9 are not read */
    unsigned rounds;   /* 20, 12 or 8 */
} __attribute__((aligned(64)));

/* Every implementation defines these three. A batch is as many blocks as it computes at once. */
extern const size_t salsa20_batch_bytes;

/* XORs `batches` whole batches of keystream into `data`, starting with block number `block`. */
void salsa20_xor_batches(const struct salsa20_state *state, uint64_t block, uint8_t *data,
                         size_t batches);

/* The core function alone, in place on one batch that is aligned to 64 bytes. Word i of all the
 * batch's blocks comes before word i + 1. */
void salsa20_core(void *batch, unsigned rounds);

/* salsa20_xor_batches for any number of bytes, in stream.c. */
void salsa20_xor(const struct salsa20_state *state, uint64_t block, uint8_t *data, size_t length);

#define ROTATE(word, bits) ((word) << (bits) | (word) >> (32 - (bits)))
#define QUARTER_ROUND(a, b, c, d)                                                                  \
    (b ^= ROTATE(a + d, 7), c ^= ROTATE(b + a, 9), d ^= ROTATE(c + b, 13), a ^= ROTATE(d + c, 18))

/* A column round and a row round, on words of any type that has + ^ | << and >>. */
// clang-format off
#define DOUBLE_ROUND(x)                            \
    do {                                           \
        QUARTER_ROUND(x[0], x[4], x[8], x[12]);    \
        QUARTER_ROUND(x[5], x[9], x[13], x[1]);    \
        QUARTER_ROUND(x[10], x[14], x[2], x[6]);   \
        QUARTER_ROUND(x[15], x[3], x[7], x[11]);   \
        QUARTER_ROUND(x[0], x[1], x[2], x[3]);     \
        QUARTER_ROUND(x[5], x[6], x[7], x[4]);     \
        QUARTER_ROUND(x[10], x[11], x[8], x[9]);   \
        QUARTER_ROUND(x[15], x[12], x[13], x[14]); \
    } while (0)
// clang-format on

/* The core function: x = input + rounds(input). */
#define CORE(x, input, rounds)                                                                     \
    do {                                                                                           \
        UNROLLED(i, 16) {                                                                          \
            x[i] = input[i];                                                                       \
        }                                                                                          \
        for (unsigned left = (rounds); left > 0; left -= 2)                                        \
            DOUBLE_ROUND(x);                                                                       \
        UNROLLED(i, 16) {                                                                          \
            x[i] += input[i];                                                                      \
        }                                                                                          \
    } while (0)

/* A loop that the compiler unrolls, so that an array indexed by `i` can live in registers. */
#define UNROLLED(i, count) _Pragma("GCC unroll 16") for (int i = 0; i < (count); i++)

#endif
