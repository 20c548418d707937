/* What to simulate, from the command line. The runner has checked the values.
 *
 *   I1=SIZE,WAYS,LINE  D1=..  LL=..     the machine
 *   studied=0|1|2                       which of those has the policy, and is swept
 *   policy=REPLACEMENT,THROUGH,NO_ALLOCATE,SEED
 *   point=SIZE,WAYS,LINE                a sweep's caches; without any, one machine in detail
 *   threads=0|1                         whether each line size of a sweep gets a thread
 *   region=LOW,HIGH,CHOSEN              data symbols, ascending and apart, as linked
 *   chosen=BITS                         if any is chosen, no other data reaches the cache;
 *                                       these bits choose the heap and the stack
 *   image=LOW,HIGH,ENTRY                the whole program and its entry point, as linked
 *   explain=1  footprint=1  addresses=1 further parts of the detailed result
 *   profile=PATH                        where the detailed counts go, in cachegrind's format */
#ifndef PLAN_H
#define PLAN_H

#include "../models/cache.h"

enum cache_level { I1, D1, LL, CACHE_LEVELS };

struct region {
    uint64_t low, high, chosen;
};

struct plan {
    struct geometry machine[CACHE_LEVELS], *points;
    struct region *regions;
    size_t point_count, region_count;
    struct policy policy;
    enum cache_level studied;
    uint64_t image_low, image_high, linked_entry, chosen_bits;
    bool only_chosen, threads, explain, footprint, addresses;
    const char *profile;
};

extern struct plan plan;

void read_plan(char **words);

#endif
