/* False sharing. No worker touches another's counter, but eight counters lie in one cache line,
 * and a core must take the whole line from the others to write to any of it. */
#include "counters.h"

static _Alignas(LINE) volatile uint64_t counters[MOST_WORKERS];

void count(unsigned worker, uint64_t times) {
    for (uint64_t i = 0; i < times; i++)
        counters[worker]++;
}

uint64_t take_total(unsigned workers) {
    uint64_t total = 0;
    for (unsigned worker = 0; worker < workers; worker++) {
        total += counters[worker];
        counters[worker] = 0;
    }
    return total;
}
