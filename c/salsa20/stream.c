/* Cuts a message of any length into the whole batches that an implementation takes. */
#include "../harness/words.h"
#include "salsa20.h"

void salsa20_xor(const struct salsa20_state *state, uint64_t block, uint8_t *data, size_t length) {
    size_t batches = length / salsa20_batch_bytes, rest = length % salsa20_batch_bytes;
    salsa20_xor_batches(state, block, data, batches);
    if (rest == 0)
        return;

    uint8_t keystream[SALSA20_MAX_BATCH] __attribute__((aligned(64)));
    for (size_t i = 0; i < salsa20_batch_bytes; i += 8)
        WORD64(keystream + i) = 0;
    salsa20_xor_batches(state, block + (length - rest) / SALSA20_BLOCK, keystream, 1);

    uint8_t *tail = data + length - rest;
    size_t i = 0;
    for (; i + 8 <= rest; i += 8)
        WORD64(tail + i) ^= WORD64(keystream + i);
    for (; i < rest; i++)
        tail[i] ^= keystream[i];
}
