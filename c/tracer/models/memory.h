/* Allocation that cannot fail: the simulator has nothing to do without its tables. */
#ifndef MEMORY_H
#define MEMORY_H

#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>

static inline void *present(void *memory) {
    if (!memory)
        errx(1, "out of memory");
    return memory;
}

#define ZEROED(pointer, count) ((pointer) = present(calloc((count) + 1, sizeof *(pointer))))

/* Appends to an array that starts as NULL, doubling it whenever its count is a power of two. */
#define PUSH(array, count, ...)                                                                    \
    do {                                                                                           \
        if (((count) & ((count) - 1)) == 0)                                                        \
            (array) = present(realloc(array, (2 * (count) + 1) * sizeof *(array)));                \
        (array)[(count)++] = (__VA_ARGS__);                                                        \
    } while (0)

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

#endif
