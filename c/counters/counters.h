/* Several threads count together. Every implementation defines these two functions.
 *
 * The counters are volatile, or else the compiler would turn each loop into one addition. */
#ifndef COUNTERS_H
#define COUNTERS_H

#include "../harness/workers.h"

enum { LINE = 64 };

/* Adds 1, so many times. All workers are in here at once. */
void count(unsigned worker, uint64_t times);

/* Called once all have finished. The next count starts from 0. */
uint64_t take_total(unsigned workers);

#endif
