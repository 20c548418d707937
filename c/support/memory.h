/* Allocation that cannot fail: the simulator has nothing to do without its tables. It frees little,
 * since nearly all that it makes is needed until it ends. */
#pragma once

#include <err.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

/* 1 is for faults of our own. The runner shows the message of a bad input as it stands. */
enum { EXIT_BAD_INPUT = 2, EXIT_PARTIAL_TRACE = 3 };

static inline void *present(void *memory) {
    if (!memory)
        errx(1, "out of memory");
    return memory;
}

#define ZEROED(pointer, count) ((pointer) = present(calloc((count) + 1, sizeof *(pointer))))

/* Declares a pointer to one zeroed value. It has its cache lines to itself, or else two threads
 * would slow each other down by false sharing. */
#define NEW(type, name)                                                                            \
    type *name = memset(present(aligned_alloc(64, (sizeof(type) + 63) / 64 * 64)), 0, sizeof(type))

/* Appends to an array that starts as NULL, doubling it whenever its count is a power of two. */
#define PUSH(array, count, ...)                                                                    \
    do {                                                                                           \
        if (((count) & ((count) - 1)) == 0)                                                        \
            (array) = present(realloc(array, (2 * (count) + 1) * sizeof *(array)));                \
        (array)[(count)++] = (__VA_ARGS__);                                                        \
    } while (0)

/* For the few functions that run for every access. Each caller gets a copy that is cut down to what
 * it passes. */
#define INLINE static inline __attribute__((always_inline))

/* Tells the compiler which way to make the short one. */
#define RARELY(condition) __builtin_expect(condition, false)

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
