/* KeyExpansion (FIPS 197, 5.2) on little-endian words: a word's first byte is its lowest. */
#include "../harness/words.h"
#include "aes.h"

void aes_expand_key(struct aes_key *key, const uint8_t *secret, unsigned bits) {
    unsigned key_words = bits / 32;
    uint32_t *w = key->words;
    uint32_t round_constant = 1;

    key->rounds = key_words + 6;
    for (unsigned i = 0; i < key_words; i++)
        w[i] = WORD32(secret + 4 * i);

    for (unsigned i = key_words, column = 0; i < 4 * (key->rounds + 1); i++) {
        uint32_t word = w[i - 1];
        if (column == 0) {
            word = aes_sub_word(ROTATE_LEFT32(word, 24)) ^ round_constant;
            round_constant = XTIME(round_constant);
        } else if (key_words == 8 && column == 4) {
            word = aes_sub_word(word);
        }
        w[i] = w[i - key_words] ^ word;
        if (++column == key_words)
            column = 0;
    }
}
