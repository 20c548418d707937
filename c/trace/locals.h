/* The local arrays that are alive, and where the running function's parameters point. The recorder
 * tells of both; see record/valgrind/locals.c, which numbers the functions from 1.
 *
 *   local:name=NAME,function=N,offset=N,size=N    an array, by its distance from its function's
 * base
 *
 * They come function by function, in the order of their bits. */
#pragma once

#include "support/map.h"
#include "support/plan.h"
#include "trace.h"

struct local {
    uint64_t offset, size;
    uint32_t region;
    uint64_t first_place; /* 0 until it has been alive */
    bool has_moved;       /* it has been elsewhere too */
};

struct live_local {
    uint64_t low, high;
    uint32_t number, region;
};

struct locals {
    struct local *all;
    size_t *ends; /* by function, where its arrays end in `all` */
    size_t count, function_count;
    struct live_local *live; /* the highest first, so that a call adds to the end */
    size_t live_count, live_room;

    uint32_t function; /* that the parameters are of; 0 for none */
    uint32_t parameter_count;
    uint64_t parameters[MOST_PARAMETERS];
    /* Its keys are a region in the top half, then a function and, in 8 bits, a parameter of it that
     * has pointed into a heap block of that region. */
    struct map passed;
};

void locals_declare(struct locals *locals, const struct description *word, uint32_t region);
/* In one call of the function, the arrays with these bits end and start. */
void locals_change(struct locals *locals, uint64_t function, uint64_t base, uint64_t ending,
                   uint64_t starting);

/* The index of the first live array that starts at or below the address. */
static inline size_t locals_first_below(const struct locals *l, uint64_t address) {
    size_t low = 0, high = l->live_count;
    if (high && address < l->live[high - 1].low)
        return high;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (l->live[middle].low > address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* NULL if no array is alive at the address. */
static inline const struct live_local *local_at(const struct locals *l, uint64_t address) {
    size_t at = locals_first_below(l, address);
    return at < l->live_count && address < l->live[at].high ? &l->live[at] : NULL;
}
