#ifndef HISTOGRAM_H
#define HISTOGRAM_H

enum { BINS = 8, CORES = 4, LINE_BYTES = 64 };

static inline unsigned bin_of(unsigned value) {
    return value >> 29;
}

/* `counts` is all zeros at the start. */
void histogram(const unsigned *values, long length, long counts[BINS]);

#endif
