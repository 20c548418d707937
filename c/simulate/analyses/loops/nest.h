/* One execution of a nest of loops, in a form from which its addresses can be made again in any
 * order. Loop 0 is the outermost. */
#pragma once

#include "trace/event.h"

enum { MOST_LOOPS = 3, MOST_STREAMS = 64, MOST_TRIPS = 1 << 22 };

/* The accesses of one instruction. Each loop adds an offset that depends on its own index alone, so
 * the address of a[i][j] is base + offsets[0][i] + offsets[1][j], wherever the rows lie. */
struct stream {
    struct event event; /* the first, whose address is the base */
    uint64_t *offsets[MOST_LOOPS];
    size_t known[MOST_LOOPS];
    bool moves_with[MOST_LOOPS], moves;
    uint64_t count, low, high;
    unsigned loop; /* the innermost that it is in */
    bool is_after; /* it comes after the next loop inside that one */
    /* The source has it between two loops. Anything else there was moved out by the compiler. */
    bool is_between;
};

struct nest {
    unsigned depth;
    uint64_t trips[MOST_LOOPS];
    struct stream streams[MOST_STREAMS];
    size_t stream_count;
};

#define EACH_STREAM(s, nest)                                                                       \
    for (const struct stream *s = (nest)->streams; s < (nest)->streams + (nest)->stream_count; s++)

/* The outermost `band` loops in a new order, and in tiles of so many iterations unless that is 0.
 * What the source has between them gets loops of its own, before or after. */
struct order {
    unsigned band, loops[MOST_LOOPS];
    uint64_t tile;
};

enum manner {
    AS_IT_RAN,  /* only the order's band is used by this and the next */
    AS_WRITTEN, /* what the compiler moved out of the band's innermost loop is back in it */
    REORDERED,  /* the same, in the new order */
    RECOMPILED, /* and what the new innermost loop does not change is moved out of it */
};

typedef void visitor(void *state, const struct stream *s, uint64_t address, const uint64_t *index);

/* nest.c. Both return false if the nest is irregular. The second is due at its end. */
bool stream_take(struct stream *s, uint64_t address, const uint64_t *index);
bool nest_find_trips(struct nest *nest);

/* walk.c. Visits each access of the streams that are chosen, a bit a stream. */
void nest_walk(const struct nest *nest, struct order order, enum manner manner, uint64_t chosen,
               visitor *visit, void *state);

/* history.c. Two walks have the same history if every read sees the same write, and each byte is
 * written in the same order. Returns false if the nest writes too many bytes to tell. */
bool nest_history(const struct nest *nest, struct order order, enum manner manner, uint64_t *hash);
