/* packed.c with a cache line for each counter, which then stays in its own core's cache. */
#include "counters.h"

static _Alignas(LINE) struct {
    volatile uint64_t value;
    char padding[LINE - sizeof(uint64_t)];
} counters[MOST_WORKERS];

void count(unsigned worker, uint64_t times) {
    for (uint64_t i = 0; i < times; i++)
        counters[worker].value++;
}

uint64_t take_total(unsigned workers) {
    uint64_t total = 0;
    for (unsigned worker = 0; worker < workers; worker++) {
        total += counters[worker].value;
        counters[worker].value = 0;
    }
    return total;
}
