/* AES with the processor's own instructions: one AESENC is a whole round.
 *
 * A round takes about four cycles, but one or two can start every cycle. So wherever a mode lets
 * blocks be independent, eight go through the rounds side by side. There are no tables, and no
 * address depends on the key. */
#include "wide_modes.h"

INLINE void one_round(__m128i *state, int blocks, __m128i round_key, enum direction direction) {
    EACH_BLOCK(i, blocks) {
        state[i] = direction == ENCRYPT ? _mm_aesenc_si128(state[i], round_key)
                                        : _mm_aesdec_si128(state[i], round_key);
    }
}

/* Every round between the first AddRoundKey and the last round. */
INLINE void middle_rounds(const struct aes_key *key, __m128i *state, int blocks,
                          enum direction direction) {
    _Pragma("GCC unroll 9") for (int round = 1; round < 10; round++) {
        one_round(state, blocks, LOAD(key->bytes, round), direction);
    }
    for (size_t round = 10; round < key->rounds; round++)
        one_round(state, blocks, LOAD(key->bytes, round), direction);
}

INLINE void cipher(const struct aes_key *key, __m128i *state, int blocks,
                   enum direction direction) {
    __m128i last_key = LOAD(key->bytes, key->rounds);
    EACH_BLOCK(i, blocks) {
        state[i] ^= LOAD(key->bytes, 0);
    }
    middle_rounds(key, state, blocks, direction);
    EACH_BLOCK(i, blocks) {
        state[i] = direction == ENCRYPT ? _mm_aesenclast_si128(state[i], last_key)
                                        : _mm_aesdeclast_si128(state[i], last_key);
    }
}

/* With four equal columns ShiftRows changes nothing, so a last round is SubBytes alone. */
uint32_t aes_sub_word(uint32_t word) {
    return _mm_cvtsi128_si32(_mm_aesenclast_si128(_mm_set1_epi32(word), _mm_setzero_si128()));
}

void aes_set_encrypt_key(struct aes_key *key, const uint8_t *secret, unsigned bits) {
    aes_expand_key(key, secret, bits);
}

/* AESDEC follows the equivalent inverse cipher: round keys in reverse order, the inner ones
 * through InvMixColumns. */
void aes_set_decrypt_key(struct aes_key *key, const uint8_t *secret, unsigned bits) {
    struct aes_key forward;
    aes_expand_key(&forward, secret, bits);
    key->rounds = forward.rounds;
    for (size_t round = 0; round <= key->rounds; round++) {
        __m128i round_key = LOAD(forward.bytes, key->rounds - round);
        int inner = round > 0 && round < key->rounds;
        STORE(key->bytes, round, inner ? _mm_aesimc_si128(round_key) : round_key);
    }
}
