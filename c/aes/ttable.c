/* AES by table look-up, as most software did it before AES-NI.
 *
 * SubBytes and MixColumns of one byte give a whole column, so a table of 256 words does both.
 * There is one table for each row, 4 KiB a direction, and ShiftRows is only the choice of which
 * column feeds which table. A round is 16 look-ups at addresses that depend on the key.
 *
 * A column is a little-endian word: row 0 is its lowest byte. */
#include "../harness/words.h"
#include "aes.h"
#include "sbox.h"

#define TIMES2(s) XTIME(s)
#define TIMES3(s) (TIMES2(s) ^ (s))
#define TIMES4(s) XTIME(TIMES2(s))
#define TIMES8(s) XTIME(TIMES4(s))
#define TIMES9(s) (TIMES8(s) ^ (s))
#define TIMES11(s) (TIMES8(s) ^ TIMES3(s))
#define TIMES13(s) (TIMES9(s) ^ TIMES4(s))
#define TIMES14(s) (TIMES8(s) ^ TIMES4(s) ^ TIMES2(s))

#define COLUMN(row0, row1, row2, row3)                                                             \
    ((row0) | (row1) << 8 | (row2) << 16 | (uint32_t)(row3) << 24)
#define ROW(column, r) ((column) >> 8 * (r) & 0xff)

/* The four columns of the MixColumns matrix, and of its inverse, times one byte. */
#define MIX0(s) COLUMN(TIMES2(s), s, s, TIMES3(s)),
#define MIX1(s) COLUMN(TIMES3(s), TIMES2(s), s, s),
#define MIX2(s) COLUMN(s, TIMES3(s), TIMES2(s), s),
#define MIX3(s) COLUMN(s, s, TIMES3(s), TIMES2(s)),
#define UNMIX0(s) COLUMN(TIMES14(s), TIMES9(s), TIMES13(s), TIMES11(s)),
#define UNMIX1(s) COLUMN(TIMES11(s), TIMES14(s), TIMES9(s), TIMES13(s)),
#define UNMIX2(s) COLUMN(TIMES13(s), TIMES11(s), TIMES14(s), TIMES9(s)),
#define UNMIX3(s) COLUMN(TIMES9(s), TIMES13(s), TIMES11(s), TIMES14(s)),

#define TABLE static const __attribute__((aligned(256)))
TABLE uint32_t Te0[256] = {SBOX_VALUES(MIX0)};
TABLE uint32_t Te1[256] = {SBOX_VALUES(MIX1)};
TABLE uint32_t Te2[256] = {SBOX_VALUES(MIX2)};
TABLE uint32_t Te3[256] = {SBOX_VALUES(MIX3)};
TABLE uint8_t sbox[256] = {SBOX_VALUES(AS_IS)};
TABLE uint32_t Td0[256] = {INVERSE_SBOX_VALUES(UNMIX0)};
TABLE uint32_t Td1[256] = {INVERSE_SBOX_VALUES(UNMIX1)};
TABLE uint32_t Td2[256] = {INVERSE_SBOX_VALUES(UNMIX2)};
TABLE uint32_t Td3[256] = {INVERSE_SBOX_VALUES(UNMIX3)};
TABLE uint8_t inverse_sbox[256] = {INVERSE_SBOX_VALUES(AS_IS)};

/* The last round has no MixColumns, so it takes plain bytes from an S-box. */
#define SUBSTITUTE(box, a, b, c, d)                                                                \
    COLUMN(box[ROW(a, 0)], box[ROW(b, 1)], box[ROW(c, 2)], box[ROW(d, 3)])

void aes_encrypt_block(const struct aes_key *key, uint8_t block[AES_BLOCK]) {
    const uint32_t *k = key->words, *last = k + 4 * key->rounds;
    uint32_t s0 = WORD32(block) ^ k[0], s1 = WORD32(block + 4) ^ k[1];
    uint32_t s2 = WORD32(block + 8) ^ k[2], s3 = WORD32(block + 12) ^ k[3];

    for (k += 4; k < last; k += 4) {
        uint32_t t0, t1, t2, t3;
        t0 = k[0] ^ Te0[ROW(s0, 0)] ^ Te1[ROW(s1, 1)] ^ Te2[ROW(s2, 2)] ^ Te3[ROW(s3, 3)];
        t1 = k[1] ^ Te0[ROW(s1, 0)] ^ Te1[ROW(s2, 1)] ^ Te2[ROW(s3, 2)] ^ Te3[ROW(s0, 3)];
        t2 = k[2] ^ Te0[ROW(s2, 0)] ^ Te1[ROW(s3, 1)] ^ Te2[ROW(s0, 2)] ^ Te3[ROW(s1, 3)];
        t3 = k[3] ^ Te0[ROW(s3, 0)] ^ Te1[ROW(s0, 1)] ^ Te2[ROW(s1, 2)] ^ Te3[ROW(s2, 3)];
        s0 = t0, s1 = t1, s2 = t2, s3 = t3;
    }
    WORD32(block) = SUBSTITUTE(sbox, s0, s1, s2, s3) ^ k[0];
    WORD32(block + 4) = SUBSTITUTE(sbox, s1, s2, s3, s0) ^ k[1];
    WORD32(block + 8) = SUBSTITUTE(sbox, s2, s3, s0, s1) ^ k[2];
    WORD32(block + 12) = SUBSTITUTE(sbox, s3, s0, s1, s2) ^ k[3];
}

/* The equivalent inverse cipher (FIPS 197, 5.3.5), which has the same shape as the cipher. */
void aes_decrypt_block(const struct aes_key *key, uint8_t block[AES_BLOCK]) {
    const uint32_t *k = key->words + 4 * key->rounds;
    uint32_t s0 = WORD32(block) ^ k[0], s1 = WORD32(block + 4) ^ k[1];
    uint32_t s2 = WORD32(block + 8) ^ k[2], s3 = WORD32(block + 12) ^ k[3];

    for (k -= 4; k > key->words; k -= 4) {
        uint32_t t0, t1, t2, t3;
        t0 = k[0] ^ Td0[ROW(s0, 0)] ^ Td1[ROW(s3, 1)] ^ Td2[ROW(s2, 2)] ^ Td3[ROW(s1, 3)];
        t1 = k[1] ^ Td0[ROW(s1, 0)] ^ Td1[ROW(s0, 1)] ^ Td2[ROW(s3, 2)] ^ Td3[ROW(s2, 3)];
        t2 = k[2] ^ Td0[ROW(s2, 0)] ^ Td1[ROW(s1, 1)] ^ Td2[ROW(s0, 2)] ^ Td3[ROW(s3, 3)];
        t3 = k[3] ^ Td0[ROW(s3, 0)] ^ Td1[ROW(s2, 1)] ^ Td2[ROW(s1, 2)] ^ Td3[ROW(s0, 3)];
        s0 = t0, s1 = t1, s2 = t2, s3 = t3;
    }
    WORD32(block) = SUBSTITUTE(inverse_sbox, s0, s3, s2, s1) ^ k[0];
    WORD32(block + 4) = SUBSTITUTE(inverse_sbox, s1, s0, s3, s2) ^ k[1];
    WORD32(block + 8) = SUBSTITUTE(inverse_sbox, s2, s1, s0, s3) ^ k[2];
    WORD32(block + 12) = SUBSTITUTE(inverse_sbox, s3, s2, s1, s0) ^ k[3];
}

uint32_t aes_sub_word(uint32_t word) {
    return SUBSTITUTE(sbox, word, word, word, word);
}

void aes_set_encrypt_key(struct aes_key *key, const uint8_t *secret, unsigned bits) {
    aes_expand_key(key, secret, bits);
}

/* The inner round keys go through InvMixColumns. Td also applies the inverse S-box, which
 * SubWord cancels beforehand. */
void aes_set_decrypt_key(struct aes_key *key, const uint8_t *secret, unsigned bits) {
    aes_expand_key(key, secret, bits);
    for (unsigned i = 4; i < 4 * key->rounds; i++) {
        uint32_t w = aes_sub_word(key->words[i]);
        key->words[i] = Td0[ROW(w, 0)] ^ Td1[ROW(w, 1)] ^ Td2[ROW(w, 2)] ^ Td3[ROW(w, 3)];
    }
}
