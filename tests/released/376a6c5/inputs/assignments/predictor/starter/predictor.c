/* A two-bit counter for each branch. It uses a quarter of the budget, and no history. */
#include "missrate.h"

static PACKED(4096, 2) counters;

bool predict(uint64_t address, uint64_t target) {
    return GET(counters, address) >= 2;
}

void update(uint64_t address, bool taken) {
    uint32_t counter = GET(counters, address);
    if (taken && counter < 3)
        SET(counters, address, counter + 1);
    if (!taken && counter > 0)
        SET(counters, address, counter - 1);
}
