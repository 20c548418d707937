/* gshare:13 as an own part: profile run rsa --predictor gshare.c */
#include "missrate.h"

static PACKED(1 << 13, 2) counters;
static uint16_t history;

void start(void) {
    for (int i = 0; i < 1 << 13; i++)
        SET(counters, i, 1);
}

bool predict(uint64_t address, uint64_t target) {
    return GET(counters, address ^ history) >= 2;
}

void update(uint64_t address, bool taken) {
    uint32_t counter = GET(counters, address ^ history);
    if (taken && counter < 3)
        SET(counters, address ^ history, counter + 1);
    if (!taken && counter > 0)
        SET(counters, address ^ history, counter - 1);
    history = history << 1 | taken;
}
