#include "relay.h"

#include <pthread.h>
#include <semaphore.h>

struct reader {
    const struct relay *relay;
    read_records *read;
    void *state;
    sem_t filled, emptied;
    struct reader *next;
};

#define EACH_READER(reader, relay)                                                                 \
    for (struct reader *reader = (relay)->readers; reader; reader = reader->next)

static char *batch_numbered(const struct relay *relay, size_t number) {
    return relay->ring + number % RELAY_RING * relay->capacity * relay->record_size;
}

struct relay *relay_new(size_t record_size, size_t records_a_batch) {
    NEW(struct relay, relay);
    relay->record_size = record_size, relay->capacity = records_a_batch;
    relay->batch = ZEROED(relay->ring, RELAY_RING * records_a_batch * record_size);
    return relay;
}

void relay_add_reader(struct relay *relay, read_records *read, void *state) {
    NEW(struct reader, reader);
    *reader = (struct reader){relay, read, state, .next = relay->readers};
    sem_init(&reader->filled, 0, 0);
    sem_init(&reader->emptied, 0, 0);
    relay->readers = reader;
}

/* A signal may end the wait early. */
static void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore))
        ;
}

/* The thread ends with the process. */
static void *keep_reading(void *argument) {
    struct reader *reader = argument;
    for (size_t number = 0;; number++) {
        wait_for(&reader->filled);
        reader->read(reader->state, batch_numbered(reader->relay, number),
                     reader->relay->counts[number % RELAY_RING]);
        sem_post(&reader->emptied);
    }
    return NULL;
}

static void wait_until_finished(struct relay *relay, size_t batches) {
    for (; relay->finished < batches; relay->finished++)
        EACH_READER(reader, relay) {
            wait_for(&reader->emptied);
        }
}

void relay_send(struct relay *relay) {
    if (relay->is_alone)
        return relay_drain(relay);
    relay->counts[relay->sent % RELAY_RING] = relay->count;
    EACH_READER(reader, relay) {
        if (relay->sent == 0 && pthread_create(&(pthread_t){0}, NULL, keep_reading, reader))
            errx(1, "cannot start a thread");
        sem_post(&reader->filled);
    }
    relay->batch = batch_numbered(relay, ++relay->sent);
    relay->count = 0;
    if (relay->sent >= RELAY_RING)
        wait_until_finished(relay, relay->sent - RELAY_RING + 1);
}

/* The batch that is not yet full is read on this thread, which saves waking the others. */
void relay_drain(struct relay *relay) {
    if (!relay)
        return;
    wait_until_finished(relay, relay->sent);
    if (relay->count == 0)
        return;
    EACH_READER(reader, relay) {
        reader->read(reader->state, relay->batch, relay->count);
    }
    relay->count = 0;
}
