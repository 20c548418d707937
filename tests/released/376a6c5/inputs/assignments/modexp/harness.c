/* Calls your modexp and prints the answer. Arguments, in hex: x, exponent, modulus. */
#include <stdint.h>
#include <stdio.h>
#include <string.h>

enum { MOST_LIMBS = 8 };

uint64_t x[MOST_LIMBS] __attribute__((aligned(4096)));
uint64_t exponent[MOST_LIMBS] __attribute__((aligned(64)));
uint64_t modulus[MOST_LIMBS] __attribute__((aligned(64)));

void modexp(uint64_t *x, const uint64_t *exponent, const uint64_t *modulus, size_t limbs);

/* Returns the number of limbs. */
static size_t from_hex(uint64_t *number, const char *text) {
    size_t digits = strlen(text);
    for (size_t i = 0; i < digits; i++) {
        char digit = text[digits - 1 - i];
        number[i / 16] |= (uint64_t)(digit <= '9' ? digit - '0' : digit - 'a' + 10) << i % 16 * 4;
    }
    return (digits + 15) / 16;
}

int main(int argc, char **argv) {
    if (argc != 4)
        return 2;
    from_hex(x, argv[1]);
    from_hex(exponent, argv[2]);
    size_t limbs = from_hex(modulus, argv[3]);

    modexp(x, exponent, modulus, limbs);

    while (limbs-- > 0)
        printf("%016lx", x[limbs]);
    printf("\n");
    return 0;
}
