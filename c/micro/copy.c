/* A cipher's work without the cipher: the message goes to a buffer and comes back. It comes back
 * one block along, so that its answer shows that it was copied. */
#include "../harness/kernel.h"

enum { BLOCK = 16 };

static uint8_t buffer[MAX_MESSAGE_BYTES] __attribute__((aligned(4096)));

static void copy(uint8_t *to, const uint8_t *from, size_t length) {
    for (size_t i = 0; i < length; i++)
        to[i] = from[i];
}

void kernel_setup(const struct job *job) {
    (void)job;
}

void kernel_run(const struct job *job, uint8_t *message) {
    copy(buffer, message, job->length);
    copy(message, buffer + BLOCK, job->length - BLOCK);
    copy(message + job->length - BLOCK, buffer, BLOCK);
}
