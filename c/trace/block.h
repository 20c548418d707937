/* A block is a run of instructions that is entered only at its top and left only at its end. The
 * recorder describes it once, and from that its events are prepared once. Each run of it then
 * brings only its addresses, and whether its branch was taken. */
#pragma once

#include "event.h"
#include "regions.h"

struct block {
    uint32_t number, first_site, instructions;
    struct event *events; /* in the program's order */
    uint32_t event_count;
    uint16_t *takes_address; /* for each address that a run brings, the index of its event */
    uint32_t address_count;

    /* Nearly every block is usual: it lies in one function, and is a body of fetches and ordinary
     * accesses, followed by a tail of ways to go elsewhere. The accesses are also listed apart, and
     * take the first addresses. */
    bool is_usual;
    uint64_t *code_lines; /* that its fetches lie on, in their order */
    struct event *accesses, *tail;
    uint32_t code_line_count, access_count, write_count, tail_count;
    uint64_t runs; /* for whoever takes them, to count in */
};

/* One run of a block, and what it takes to find the next. */
struct run {
    struct block *block;
    const uint64_t *addresses;
    struct regions *regions; /* NULL if nobody asks which variable an address belongs to */
    bool taken, counted;
    bool is_whole; /* all its accesses happened, and all reach the caches */

    const uint64_t *next, *end;
    struct block *const *blocks;
    size_t block_count;
};

/* The traced program can write to the same memory as the tool, so nothing in a trace is trusted. */
static inline void expect(bool condition) {
    if (!condition)
        errx(EXIT_PARTIAL_TRACE, "the trace is damaged or ends early");
}

/* Goes on to the next run, if there is one. */
INLINE bool next_run(struct run *run) {
    if (run->next == run->end)
        return false;
    expect(*run->next / 2 < run->block_count);
    run->block = run->blocks[*run->next / 2];
    run->taken = *run->next & 1;
    run->addresses = run->next + 1;
    run->next = run->addresses + run->block->address_count;
    expect(run->next <= run->end);
    return true;
}

/* Finds whether a block is usual, once it has its events. `fetch_line` is the consumer's. */
void block_prepare(struct block *block, bool is_in_one_function, uint64_t fetch_line);
/* Writes out the events of one run, and returns where they end. */
struct event *run_events(const struct run *run, struct event *room);
