#include "footprint.h"

#include <inttypes.h>
#include <stdio.h>

#include "../models/map.h"
#include "regions.h"

static struct map touched; /* a bit for each byte, by address / 64 */
static struct usage {
    uint64_t bytes, writes, lowest;
} *usage;

void footprint_start(void) {
    ZEROED(usage, FIRST_SYMBOL + plan.region_count);
}

void footprint_take(record access, unsigned region) {
    uint64_t first = RECORD_ADDRESS(access), end = first + RECORD_SIZE(access);
    /* An access that starts in one symbol may end in another. */
    bool is_split = region_of(end - 1) != region;
    for (uint64_t address = first; address < end; address++) {
        struct usage *u = &usage[is_split ? region_of(address) : region];
        uint64_t *bits = map_at(&touched, address / 64), bit = 1ull << address % 64;
        u->lowest = u->bytes ? MIN(u->lowest, address) : address;
        u->bytes += !(*bits & bit);
        u->writes += RECORD_KIND(access) != READ;
        *bits |= bit;
    }
}

void footprint_print(void) {
    const char *comma = "";
    printf(",\n\"footprint\": [");
    for (size_t region = 0; region < FIRST_SYMBOL + plan.region_count; region++) {
        const struct usage *u = &usage[region];
        if (u->bytes) {
            printf("%s[%zu,%" PRIu64 ",%" PRIu64 ",%" PRId64 "]", comma, region, u->bytes,
                   u->writes, u->lowest - load_offset);
            comma = ",";
        }
    }
    printf("]");
}
