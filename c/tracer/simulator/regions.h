/* Which symbol an address belongs to. The plan's regions follow these four. */
#ifndef REGIONS_H
#define REGIONS_H

#include "plan.h"

enum { REGION_HEAP, REGION_STACK, REGION_LIBRARIES, REGION_UNNAMED, FIRST_SYMBOL };

/* How far the program was moved when it was loaded. */
extern uint64_t load_offset;

void regions_add(unsigned stack_or_libraries, uint64_t low, uint64_t high);
unsigned region_of(uint64_t address);

static inline bool reaches_cache(unsigned region) {
    if (!plan.only_chosen)
        return true;
    return region < FIRST_SYMBOL ? plan.chosen_bits >> region & 1
                                 : plan.regions[region - FIRST_SYMBOL].chosen;
}

#endif
