/* AES without tables, so that no address and no branch depends on the key.
 *
 * Eight blocks are sliced into eight vectors: byte j of vector i holds bit i of byte j of every
 * block. SubBytes is then a circuit, and ShiftRows and MixColumns move whole bytes. One block
 * costs as much as eight, which CBC encryption pays in full. */
#include "wide_modes.h"

#include "bitsliced_sbox.h"

#define SHUFFLE(x, ...) _mm_shuffle_epi8(x, _mm_setr_epi8(__VA_ARGS__))
#define SHIFT_ROWS(x) SHUFFLE(x, 0, 5, 10, 15, 4, 9, 14, 3, 8, 13, 2, 7, 12, 1, 6, 11)
#define INV_SHIFT_ROWS(x) SHUFFLE(x, 0, 13, 10, 7, 4, 1, 14, 11, 8, 5, 2, 15, 12, 9, 6, 3)
#define ONE_ROW_UP(x) SHUFFLE(x, 1, 2, 3, 0, 5, 6, 7, 4, 9, 10, 11, 8, 13, 14, 15, 12)
#define TWO_ROWS_UP(x) SHUFFLE(x, 2, 3, 0, 1, 6, 7, 4, 5, 10, 11, 8, 9, 14, 15, 12, 13)

/* Transposes the 8 x 8 bits at each byte position, by swapping ever larger squares. It is its own
 * inverse. */
INLINE void slice(__m128i x[8]) {
    EACH_BIT(level, 3) {
        int step = 1 << level;
        __m128i mask = _mm_set1_epi8(level == 0 ? 0x55 : level == 1 ? 0x33 : 0x0f);
        EACH_BIT(i, 8) {
            if (!(i & step)) {
                __m128i difference = (_mm_srli_epi64(x[i], step) ^ x[i + step]) & mask;
                x[i + step] ^= difference;
                x[i] ^= _mm_slli_epi64(difference, step);
            }
        }
    }
}

/* All blocks share the key, so each of its bits becomes a byte of eight equal bits. */
INLINE void add_round_key(__m128i x[8], const struct aes_key *key, size_t round) {
    EACH_BIT(i, 8) {
        __m128i bit = _mm_set1_epi8(1 << i);
        x[i] ^= _mm_cmpeq_epi8(LOAD(key->bytes, round) & bit, bit);
    }
}

/* Doubling in GF(2^8) moves each bit to the next vector, and adds the top one as 0x1b. */
INLINE void xtime(__m128i x[8]) {
    __m128i top = x[7];
    x[7] = x[6], x[6] = x[5], x[5] = x[4], x[4] = x[3] ^ top;
    x[3] = x[2] ^ top, x[2] = x[1], x[1] = x[0] ^ top, x[0] = top;
}

/* 2a + 3b + c + d = 2(a + b) + b + (c + d), where b, c and d are the bytes below a. */
INLINE void mix_columns(__m128i x[8]) {
    __m128i pair[8];
    EACH_BIT(i, 8) {
        __m128i below = ONE_ROW_UP(x[i]);
        pair[i] = x[i] ^ below;
        x[i] = below ^ TWO_ROWS_UP(pair[i]);
    }
    xtime(pair);
    EACH_BIT(i, 8) {
        x[i] ^= pair[i];
    }
}

/* InvMixColumns is a = a + 4(a + c), and then MixColumns. */
INLINE void inv_mix_columns(__m128i x[8]) {
    __m128i pair[8];
    EACH_BIT(i, 8) {
        pair[i] = x[i] ^ TWO_ROWS_UP(x[i]);
    }
    xtime(pair);
    xtime(pair);
    EACH_BIT(i, 8) {
        x[i] ^= pair[i];
    }
    mix_columns(x);
}

static void encrypt_eight(const struct aes_key *key, __m128i x[restrict 8]) {
    slice(x);
    for (size_t round = 0; round < key->rounds; round++) {
        if (round > 0)
            mix_columns(x);
        add_round_key(x, key, round);
        sub_bytes(x);
        EACH_BIT(i, 8) {
            x[i] = SHIFT_ROWS(x[i]);
        }
    }
    add_round_key(x, key, key->rounds);
    slice(x);
}

static void decrypt_eight(const struct aes_key *key, __m128i x[restrict 8]) {
    slice(x);
    add_round_key(x, key, key->rounds);
    for (size_t round = key->rounds; round-- > 0;) {
        EACH_BIT(i, 8) {
            x[i] = INV_SHIFT_ROWS(x[i]);
        }
        inv_sub_bytes(x);
        add_round_key(x, key, round);
        if (round > 0)
            inv_mix_columns(x);
    }
    slice(x);
}

INLINE void cipher(const struct aes_key *key, __m128i *state, int blocks,
                   enum direction direction) {
    __m128i x[WIDE];
    EACH_BLOCK(i, WIDE) {
        x[i] = i < blocks ? state[i] : _mm_setzero_si128();
    }
    (direction == ENCRYPT ? encrypt_eight : decrypt_eight)(key, x);
    EACH_BLOCK(i, blocks) {
        state[i] = x[i];
    }
}

/* The key schedule must not use a table either. */
uint32_t aes_sub_word(uint32_t word) {
    __m128i x[8] = {_mm_cvtsi32_si128(word)};
    slice(x);
    sub_bytes(x);
    slice(x);
    return _mm_cvtsi128_si32(x[0]);
}

void aes_set_encrypt_key(struct aes_key *key, const uint8_t *secret, unsigned bits) {
    aes_expand_key(key, secret, bits);
}

void aes_set_decrypt_key(struct aes_key *key, const uint8_t *secret, unsigned bits) {
    aes_expand_key(key, secret, bits);
}
