/* Passes records from the thread that makes them to some readers, each on a thread of its own. That
 * is how the simulator uses more than one core. Every reader is given all the records in their
 * order, a batch at a time, so the results do not depend on the threads' timing. */
#pragma once

#include "memory.h"

enum { RELAY_RING = 4 };

typedef void read_records(void *state, const void *records, size_t count);

struct relay {
    char *batch; /* the one that is being filled */
    size_t record_size, count, capacity;
    bool is_alone; /* if set, the maker's thread does the readers' work too */
    struct reader *readers;
    char *ring;
    size_t counts[RELAY_RING], sent, finished; /* the last two count batches */
};

struct relay *relay_new(size_t record_size, size_t records_a_batch);
/* Due before the first record. */
void relay_add_reader(struct relay *relay, read_records *read, void *state);
/* Passes the batch on, and starts an empty one. */
void relay_send(struct relay *relay);
/* Returns when the readers have dealt with every record so far. Until the next record, the caller
 * may then read their state, and change what they read. NULL stands for a relay without readers. */
void relay_drain(struct relay *relay);

/* Room for so many records in one batch. The caller fills some, and adds them to `count`. */
INLINE void *relay_room(struct relay *relay, size_t count) {
    if (RARELY(relay->count + count > relay->capacity))
        relay_send(relay);
    return relay->batch + relay->count * relay->record_size;
}

/* Adds one record. */
#define RELAY(relay, type, ...)                                                                    \
    (relay_room(relay, 1), ((type *)(relay)->batch)[(relay)->count++] = (type){__VA_ARGS__})
