/* What judge.c sends to contestant.c, which answers with one byte. */
#include <stdint.h>

struct question {
    uint64_t address;
    uint32_t last_was_taken;
    /* Both run on this one: waking another processor for each branch is many times slower. */
    uint32_t processor;
};
