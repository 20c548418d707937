#ifndef SALSA20_H
#define SALSA20_H

#include <stddef.h>
#include <stdint.h>

/* XORs the Salsa20/20 keystream, from block 0 on, into `length` bytes of data. */
void salsa20_xor(uint8_t *data, size_t length, const uint8_t key[32], const uint8_t nonce[8]);

#endif
