/* AES as FIPS 197 describes it: four steps a round, a byte at a time.
 *
 * The state is the block itself, column by column: row r of column c is state[4 * c + r].
 * The only table is the 256-byte S-box, so this needs little cache and many instructions. */
#include "aes.h"
#include "sbox.h"

static const uint8_t sbox[256] __attribute__((aligned(256))) = {SBOX_VALUES(AS_IS)};
static const uint8_t inverse_sbox[256] __attribute__((aligned(256))) = {INVERSE_SBOX_VALUES(AS_IS)};

static void add_round_key(uint8_t *state, const uint8_t *round_key) {
    for (int i = 0; i < AES_BLOCK; i++)
        state[i] ^= round_key[i];
}

static void sub_bytes(uint8_t *state, const uint8_t *table) {
    for (int i = 0; i < AES_BLOCK; i++)
        state[i] = table[state[i]];
}

/* Row r turns left by r * step columns. A step of 1 is ShiftRows, and 3 undoes it. */
static void shift_rows(uint8_t *state, unsigned step) {
    for (unsigned r = 1; r < 4; r++) {
        uint8_t row[4];
        for (unsigned c = 0; c < 4; c++)
            row[c] = state[4 * ((c + r * step) % 4) + r];
        for (unsigned c = 0; c < 4; c++)
            state[4 * c + r] = row[c];
    }
}

/* 2a + 3b + c + d is a + (a + b + c + d) + 2(a + b), since addition is XOR. */
static void mix_columns(uint8_t *state) {
    for (uint8_t *column = state; column < state + AES_BLOCK; column += 4) {
        uint8_t a = column[0], b = column[1], c = column[2], d = column[3];
        uint8_t sum = a ^ b ^ c ^ d;
        column[0] = a ^ sum ^ XTIME(a ^ b);
        column[1] = b ^ sum ^ XTIME(b ^ c);
        column[2] = c ^ sum ^ XTIME(c ^ d);
        column[3] = d ^ sum ^ XTIME(d ^ a);
    }
}

/* The inverse polynomial is the forward one times 4x^2 + 5. */
static void inv_mix_columns(uint8_t *state) {
    for (uint8_t *column = state; column < state + AES_BLOCK; column += 4) {
        for (int r = 0; r < 2; r++) {
            uint8_t twice = XTIME(column[r] ^ column[r + 2]);
            column[r] ^= XTIME(twice);
            column[r + 2] ^= XTIME(twice);
        }
    }
    mix_columns(state);
}

void aes_encrypt_block(const struct aes_key *key, uint8_t state[AES_BLOCK]) {
    add_round_key(state, key->bytes[0]);
    for (unsigned round = 1; round <= key->rounds; round++) {
        sub_bytes(state, sbox);
        shift_rows(state, 1);
        if (round < key->rounds)
            mix_columns(state);
        add_round_key(state, key->bytes[round]);
    }
}

void aes_decrypt_block(const struct aes_key *key, uint8_t state[AES_BLOCK]) {
    for (unsigned round = key->rounds; round >= 1; round--) {
        add_round_key(state, key->bytes[round]);
        if (round < key->rounds)
            inv_mix_columns(state);
        shift_rows(state, 3);
        sub_bytes(state, inverse_sbox);
    }
    add_round_key(state, key->bytes[0]);
}

uint32_t aes_sub_word(uint32_t word) {
    uint32_t result = 0;
    for (int shift = 0; shift < 32; shift += 8)
        result |= (uint32_t)sbox[word >> shift & 0xff] << shift;
    return result;
}

void aes_set_encrypt_key(struct aes_key *key, const uint8_t *secret, unsigned bits) {
    aes_expand_key(key, secret, bits);
}

void aes_set_decrypt_key(struct aes_key *key, const uint8_t *secret, unsigned bits) {
    aes_expand_key(key, secret, bits);
}
