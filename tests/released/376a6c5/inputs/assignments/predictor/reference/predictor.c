/* A hashed perceptron. Each table is indexed by the address and by a longer piece of the history
 * than the one before, and the weights that they give are added up. */
#include <stdlib.h>

#include "missrate.h"

enum { TABLES = 8, ENTRIES = 640, ZERO = 32, MOST = 63, SURE = 14 };
static const unsigned lengths[TABLES] = {0, 3, 7, 14, 26, 45, 80, 128};

static PACKED(ENTRIES, 6) weights[TABLES];
static uint64_t recent, older; /* the last 64 outcomes, and the 64 before those */

void start(void) {
    for (int table = 0; table < TABLES; table++)
        for (int i = 0; i < ENTRIES; i++)
            SET(weights[table], i, ZERO);
}

static uint64_t newest(uint64_t history, unsigned count) {
    return count >= 64 ? history : history & ((1ull << count) - 1);
}

static uint64_t mixed(uint64_t value) {
    value = (value ^ value >> 32) * 0x9e3779b97f4a7c15u;
    return value ^ value >> 29;
}

static uint64_t index_in(int table, uint64_t address) {
    uint64_t hash = mixed(mixed(address) ^ newest(recent, lengths[table]));
    return lengths[table] > 64 ? mixed(hash ^ newest(older, lengths[table] - 64)) : hash;
}

static int vote(uint64_t address) {
    int sum = 0;
    for (int table = 0; table < TABLES; table++)
        sum += (int)GET(weights[table], index_in(table, address)) - ZERO;
    return sum;
}

bool predict(uint64_t address, uint64_t target) {
    return vote(address) >= 0;
}

void update(uint64_t address, bool taken) {
    int sum = vote(address);
    bool must_learn = (sum >= 0) != taken || abs(sum) < SURE;
    for (int table = 0; must_learn && table < TABLES; table++) {
        uint64_t index = index_in(table, address);
        uint32_t weight = GET(weights[table], index);
        if (taken && weight < MOST)
            SET(weights[table], index, weight + 1);
        if (!taken && weight > 0)
            SET(weights[table], index, weight - 1);
    }
    older = older << 1 | recent >> 63;
    recent = recent << 1 | taken;
}
