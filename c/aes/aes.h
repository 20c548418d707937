/* AES (FIPS 197) and its modes (SP 800-38A). Every implementation defines these functions.
 *
 * Data is transformed in place and may have any alignment. ECB and CBC take a multiple of 16
 * bytes, and a key that was set for their direction. CTR takes any length and an encryption key;
 * its counter is all 16 bytes, big-endian.
 *
 * This is teaching material. Do not use it to protect real data. */
#ifndef AES_H
#define AES_H

#include <stddef.h>
#include <stdint.h>

enum { AES_BLOCK = 16, AES_MAX_ROUNDS = 14 };

struct aes_key {
    uint64_t rounds;
    union {
        uint8_t bytes[AES_MAX_ROUNDS + 1][AES_BLOCK];
        uint32_t words[4 * (AES_MAX_ROUNDS + 1)];
    } __attribute__((aligned(16)));
} __attribute__((aligned(64)));

/* `bits` is 128, 192 or 256. */
void aes_set_encrypt_key(struct aes_key *key, const uint8_t *secret, unsigned bits);
void aes_set_decrypt_key(struct aes_key *key, const uint8_t *secret, unsigned bits);

void aes_ecb_encrypt(const struct aes_key *key, uint8_t *data, size_t length);
void aes_ecb_decrypt(const struct aes_key *key, uint8_t *data, size_t length);
void aes_cbc_encrypt(const struct aes_key *key, const uint8_t *iv, uint8_t *data, size_t length);
void aes_cbc_decrypt(const struct aes_key *key, const uint8_t *iv, uint8_t *data, size_t length);
void aes_ctr(const struct aes_key *key, const uint8_t *counter, uint8_t *data, size_t length);

/* An implementation that works a block at a time defines these two and takes the five modes
 * from block_modes.c. One that works on eight takes them from wide_modes.h. */
void aes_encrypt_block(const struct aes_key *key, uint8_t block[AES_BLOCK]);
void aes_decrypt_block(const struct aes_key *key, uint8_t block[AES_BLOCK]);

/* KeyExpansion, in key_expansion.c. It takes the S-box from the implementation, as SubWord. */
void aes_expand_key(struct aes_key *key, const uint8_t *secret, unsigned bits);
uint32_t aes_sub_word(uint32_t word);

/* A byte times x in GF(2^8), without a branch. */
#define XTIME(byte) ((((byte) << 1) ^ ((byte) >> 7) * 0x1b) & 0xff)

#endif
