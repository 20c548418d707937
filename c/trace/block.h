/* A block is a run of instructions that is entered only at its top and left only at its end. The
 * recorder describes it once, and from that its events are prepared once. Each run of it then
 * brings only its addresses, and whether its branch was taken. */
#ifndef BLOCK_H
#define BLOCK_H

#include "event.h"
#include "regions.h"

struct block {
    uint32_t number, first_site, instructions;
    struct event *events; /* in the program's order */
    uint32_t event_count;
    uint16_t *takes_address; /* for each address that a run brings, the index of its event */
    uint32_t address_count;

    /* Nearly every block is usual: it lies in one function, and is a body of fetches and ordinary
     * accesses, followed by a tail of ways to go elsewhere. The body's two kinds are also listed
     * apart, and its accesses take the first addresses. */
    bool is_usual;
    struct event *fetches, *accesses;
    uint32_t fetch_count, access_count, write_count;
};

struct run {
    struct block *block;
    const uint64_t *addresses;
    struct regions *regions; /* NULL if nobody asks which variable an address belongs to */
    bool taken, counted;
    bool is_whole; /* all its accesses happened, and all reach the caches */
};

/* Finds whether a block is usual, once it has its events. `is_in_one_function` is the caller's. */
void block_prepare(struct block *block, bool is_in_one_function);
/* Writes out the events of one run, and returns where they end. */
struct event *run_events(const struct run *run, struct event *room);

#endif
