/* Calls your salsa20_xor and prints the data in hex, with the 16 bytes after it, which must not
 * change. Arguments: length, and a seed, or - to read key, nonce and data from standard input. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "salsa20.h"

uint8_t data[65536] __attribute__((aligned(4096)));
uint8_t key[32] __attribute__((aligned(64)));
uint8_t nonce[8] __attribute__((aligned(32)));

static void fill(uint8_t *bytes, size_t length, uint32_t *random) {
    if (!random) {
        if (read(STDIN_FILENO, bytes, length) != (ssize_t)length)
            exit(2);
        return;
    }
    for (size_t i = 0; i < length; i++)
        bytes[i] = (*random = *random * 1664525 + 1013904223) >> 24;
}

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    size_t length = atoi(argv[1]), shown = length + 16;
    uint32_t seed = atoi(argv[2]), *random = strcmp(argv[2], "-") == 0 ? NULL : &seed;
    fill(key, sizeof key, random);
    fill(nonce, sizeof nonce, random);
    fill(data, shown, random);

    salsa20_xor(data, length, key, nonce);

    for (size_t i = 0; i < shown; i++)
        printf("%02x%s", data[i], (i + 1) % 64 ? "" : "\n");
    return 0;
}
