/* Each set's ways in a queue, for policies that evict whichever has waited longest. It is a ring
 * of links, so that moving a way takes the same time however many there are. */
#ifndef QUEUE_H
#define QUEUE_H

#include "replacement.h"

struct queues {
    uint32_t ways;
    uint32_t *oldest; /* by set; the newest is the one before it in the ring */
    struct link {
        uint32_t before, after;
    } *links;
};

void *queues_make(uint32_t sets, uint32_t ways, uint64_t seed);
void queues_send_to_back(void *queues, const struct use *use);
uint32_t queues_front(void *queues, uint32_t set);

#endif
