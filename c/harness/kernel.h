/* What a driver gives the harness. One driver serves every implementation of its kernel. */
#ifndef KERNEL_H
#define KERNEL_H

#include <stddef.h>
#include <stdint.h>

#define MAX_MESSAGE_BYTES (64 * 1024 * 1024 + 64)

/* Read from standard input, followed by `length` bytes of message. Written by targets/job.py. */
struct job {
    uint64_t length;
    uint64_t option[7];        /* each driver names its own */
    uint8_t secret[512];       /* the key, or RSA's exponent */
    uint8_t public_value[512]; /* the IV, the nonce, or RSA's modulus */
} __attribute__((aligned(64)));

/* All that a kernel built as a library shows of itself. */
#pragma GCC visibility push(default)

/* The work that is done once for a key. */
void kernel_setup(const struct job *job);

/* Transforms job->length bytes in place. The message is aligned to 64 bytes. */
void kernel_run(const struct job *job, uint8_t *message);

/* Only a peer has this: its library's version. */
const char *peer_version(void);

#pragma GCC visibility pop

#endif
