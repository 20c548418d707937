/* Fills `values`, calls your histogram, and prints the counts. Arguments: the length, and a seed,
 * or - to read the values from standard input. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "histogram.h"

enum { MOST = 65536 };

unsigned values[MOST] __attribute__((aligned(4096)));
long counts[BINS] __attribute__((aligned(LINE_BYTES)));

int main(int argc, char **argv) {
    if (argc != 3)
        return 2;
    size_t length = atol(argv[1]);
    if (length > MOST)
        return 2;
    if (strcmp(argv[2], "-") == 0) {
        if (fread(values, sizeof *values, length, stdin) != length)
            return 2;
    } else {
        unsigned random = atoi(argv[2]);
        for (size_t i = 0; i < length; i++)
            values[i] = random = random * 1664525 + 1013904223;
    }

    histogram(values, length, counts);

    for (int bin = 0; bin < BINS; bin++)
        printf("%ld\n", counts[bin]);
    return 0;
}
