#include "regions.h"

enum { MOST_MAPPINGS = 256 };

uint64_t load_offset;

static struct mapping {
    uint64_t low, high;
    unsigned region;
} mappings[MOST_MAPPINGS];
static size_t mapping_count;

void regions_add(unsigned region, uint64_t low, uint64_t high) {
    if (mapping_count < MOST_MAPPINGS)
        mappings[mapping_count++] = (struct mapping){low, high, region};
}

unsigned region_of(uint64_t address) {
    uint64_t linked = address - load_offset;
    if (linked >= plan.image_low && linked < plan.image_high) {
        size_t low = 0, high = plan.region_count;
        while (low < high) {
            size_t middle = (low + high) / 2;
            if (linked < plan.regions[middle].low)
                high = middle;
            else if (linked >= plan.regions[middle].high)
                low = middle + 1;
            else
                return FIRST_SYMBOL + middle;
        }
        return REGION_UNNAMED;
    }
    for (size_t i = mapping_count; i-- > 0;)
        if (address >= mappings[i].low && address < mappings[i].high)
            return mappings[i].region;
    return REGION_HEAP;
}
