/* Each worker counts on its own stack. The results are packed, but each is written only once. */
#include "counters.h"

static _Alignas(LINE) uint64_t results[MOST_WORKERS];

void count(unsigned worker, uint64_t times) {
    volatile uint64_t own = 0;
    for (uint64_t i = 0; i < times; i++)
        own++;
    results[worker] = own;
}

uint64_t take_total(unsigned workers) {
    uint64_t total = 0;
    for (unsigned worker = 0; worker < workers; worker++)
        total += results[worker];
    return total;
}
