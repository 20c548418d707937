/* ECB, CBC and CTR for implementations that work on one block at a time. */
#include "../harness/words.h"
#include "aes.h"

static inline void copy_block(uint8_t *to, const uint8_t *from) {
    WORD64(to) = WORD64(from);
    WORD64(to + 8) = WORD64(from + 8);
}

static inline void xor_block(uint8_t *to, const uint8_t *from) {
    WORD64(to) ^= WORD64(from);
    WORD64(to + 8) ^= WORD64(from + 8);
}

void aes_ecb_encrypt(const struct aes_key *key, uint8_t *data, size_t length) {
    for (size_t at = 0; at < length; at += AES_BLOCK)
        aes_encrypt_block(key, data + at);
}

void aes_ecb_decrypt(const struct aes_key *key, uint8_t *data, size_t length) {
    for (size_t at = 0; at < length; at += AES_BLOCK)
        aes_decrypt_block(key, data + at);
}

void aes_cbc_encrypt(const struct aes_key *key, const uint8_t *iv, uint8_t *data, size_t length) {
    const uint8_t *previous = iv;
    for (size_t at = 0; at < length; at += AES_BLOCK) {
        xor_block(data + at, previous);
        aes_encrypt_block(key, data + at);
        previous = data + at;
    }
}

void aes_cbc_decrypt(const struct aes_key *key, const uint8_t *iv, uint8_t *data, size_t length) {
    uint8_t previous[AES_BLOCK], ciphertext[AES_BLOCK];
    copy_block(previous, iv);
    for (size_t at = 0; at < length; at += AES_BLOCK) {
        copy_block(ciphertext, data + at);
        aes_decrypt_block(key, data + at);
        xor_block(data + at, previous);
        copy_block(previous, ciphertext);
    }
}

void aes_ctr(const struct aes_key *key, const uint8_t *counter, uint8_t *data, size_t length) {
    uint64_t high = __builtin_bswap64(WORD64(counter));
    uint64_t low = __builtin_bswap64(WORD64(counter + 8));
    uint8_t keystream[AES_BLOCK];

    for (size_t at = 0; at < length; at += AES_BLOCK) {
        WORD64(keystream) = __builtin_bswap64(high);
        WORD64(keystream + 8) = __builtin_bswap64(low);
        aes_encrypt_block(key, keystream);
        if (length - at >= AES_BLOCK)
            xor_block(data + at, keystream);
        else
            for (size_t i = 0; at + i < length; i++)
                data[at + i] ^= keystream[i];
        high += ++low == 0;
    }
}
