/* True sharing. Every worker needs the very bytes that another has just written, so no padding
 * can help. */
#include "counters.h"

#include <stdatomic.h>

static _Alignas(LINE) _Atomic uint64_t counter;

void count(unsigned worker, uint64_t times) {
    (void)worker;
    for (uint64_t i = 0; i < times; i++)
        atomic_fetch_add(&counter, 1);
}

uint64_t take_total(unsigned workers) {
    (void)workers;
    return atomic_exchange(&counter, 0);
}
