/* What the Valgrind tool (tool/) sends through a pipe to the simulator (simulator/).
 *
 * The stream is a series of frames: a header, then that many 64-bit words. */
#ifndef TRACE_H
#define TRACE_H

enum frame_type {
    FRAME_COUNTED,   /* records */
    FRAME_UNCOUNTED, /* records from outside the chosen function: simulated, but not counted */
    FRAME_ENTRY,     /* where the program's entry point was loaded */
    FRAME_STACK,     /* a thread's stack: lowest address, and the one past the highest */
    FRAME_LIBRARY,   /* a mapped file: the same */
    FRAME_SITE,      /* an instruction's address, its line, then "file\0function\0" */
    FRAME_END,       /* the instructions counted. Without it the trace is partial. */
};

struct frame {
    unsigned type;
    unsigned words;
};

enum { MOST_FRAME_WORDS = 1 << 15 };

/* A record is an address in bits 0 to 47, a size in bits 48 to 59 and a kind in bits 60 to 62. */
typedef unsigned long long record;

enum record_kind {
    READ,
    WRITE,
    MODIFY, /* a read and a write of the same bytes; it counts as the read alone */
    FETCH,
    BRANCH, /* of the instruction last fetched; the address is 1 if it was taken */
    JUMP,   /* the same, indirect; the address is its target */
};

enum { SIZE_SHIFT = 48, KIND_SHIFT = 60, LARGEST_ACCESS = 4095 };

#define RECORD_ADDRESS(r) ((r) & ((1ull << SIZE_SHIFT) - 1))
#define RECORD_SIZE(r) ((unsigned)((r) >> SIZE_SHIFT) & LARGEST_ACCESS)
#define RECORD_KIND(r) ((enum record_kind)((r) >> KIND_SHIFT & 7))

#endif
