/* Follows a ring of nodes, one to a cache line. The next address is known only once the last node
 * has arrived, so in a shuffled ring no prefetcher can help. */
#include "../harness/kernel.h"

struct node {
    uint64_t next;
    uint64_t trail; /* in the first node, the answer: a hash of the way that was gone */
    uint64_t unused[6];
};

enum { OPTION_STEPS };

void kernel_setup(const struct job *job) {
    (void)job;
}

void kernel_run(const struct job *job, uint8_t *message) {
    struct node *nodes = (struct node *)message;
    uint64_t at = 0, trail = 0;
    for (uint64_t step = job->option[OPTION_STEPS]; step > 0; step--) {
        at = nodes[at].next;
        trail = 3 * trail + at;
    }
    nodes[0].trail = trail;
}
