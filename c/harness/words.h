/* Little-endian words at any address. Macros, so that they cost no call at -O0. */
#ifndef WORDS_H
#define WORDS_H

#include <stdint.h>

typedef uint32_t __attribute__((may_alias, aligned(1))) unaligned32;
typedef uint64_t __attribute__((may_alias, aligned(1))) unaligned64;

#define WORD32(address) (*(unaligned32 *)(address))
#define WORD64(address) (*(unaligned64 *)(address))

#define ROTATE_LEFT32(word, bits) ((uint32_t)(word) << (bits) | (uint32_t)(word) >> (32 - (bits)))

#endif
