/* Which variable, area or mapped file an address belongs to. Each is a region with a number: first
 * the four areas, then the plan's variables, its local arrays, and those that are named while the
 * program runs.
 *
 *   image:low=N,high=N,entry=N      the whole program and its entry point, as linked
 *   region:low=N,high=N,chosen=1    a variable, as linked; they are ascending and apart
 *          element=N                the size of its struct, if it is one or an array of them
 *   site:name=FILE:LINE             the heap blocks that this line allocates are chosen
 *   library:name=SYMBOL             this variable of a shared library is chosen
 *   only:areas=BITS                 only chosen data reaches the caches, and these areas are chosen
 */
#pragma once

#include "block_series.h"
#include "locals.h"
#include "support/names.h"
#include "support/plan.h"

enum { REGION_HEAP, REGION_STACK, REGION_LIBRARIES, REGION_UNNAMED, FIRST_VARIABLE };

enum { FEW_BLOCKS = 8 };

/* There may be millions of small heap blocks, so their regions are kept for every 8 bytes. A freed
 * block keeps its region until its place is reused. */
enum { GRAIN = 8, GRAINS_A_PAGE = 512, HEAP_PAGE = GRAIN * GRAINS_A_PAGE };

struct span {
    uint64_t low, high;
    uint32_t region;
};

struct regions {
    uint64_t image_low, image_high, linked_entry;
    uint64_t load_offset; /* how far the program was moved when it was loaded */
    struct span *variables, *mappings;
    size_t variable_count, mapping_count;
    uint64_t *elements;    /* by variable */
    struct map heap_pages; /* each value points to the regions of a page's grains; 0 is none */
    struct site_blocks {
        struct span latest, earliest[FEW_BLOCKS];
        uint64_t count;
        struct block_places places;
    } *allocated; /* by later name */
    uint64_t series_begun;
    struct plan plan;
    struct names later_names;
    struct locals locals;
    bool only_chosen, *chosen; /* by region */
    /* By some bits of the address, as searching is slow. The source and the machine may be two
     * threads, so each has its own. */
    struct span recent[2][256];
};

void regions_init(struct regions *regions, struct plan plan);
void regions_load_at(struct regions *regions, uint64_t entry);
uint32_t regions_named(struct regions *regions, const char *name);
/* Whatever was mapped there before is forgotten. What is not mapped is the heap. */
void regions_map(struct regions *regions, struct span span);
/* A heap block, by the line that allocated it. */
void regions_allocate(struct regions *regions, uint64_t low, uint64_t high, const char *name);
/* The running function was given these pointers. */
void regions_pass(struct regions *regions, uint32_t function, const uint64_t *pointers,
                  size_t count);
struct span regions_search(const struct regions *regions, uint64_t address);
/* The variable or heap block at an address of this region. It is empty in an area, and among the
 * blocks of a line that has allocated more than a few. */
struct object {
    uint64_t low, high;
    unsigned block; /* which of its line's, from 1 */
} regions_object(const struct regions *regions, uint32_t region, uint64_t address);

static inline size_t region_count(const struct regions *r) {
    return FIRST_VARIABLE + r->variable_count + r->later_names.count;
}

enum asker { FOR_SOURCE, FOR_MACHINE };

INLINE uint32_t region_of(struct regions *r, enum asker asker, uint64_t address) {
    struct span *recent = &r->recent[asker][address >> 8 & (COUNT_OF(*r->recent) - 1)];
    if (address < recent->low || address >= recent->high)
        *recent = regions_search(r, address);
    if (recent->region == REGION_STACK && r->locals.live_count) {
        const struct live_local *local = local_at(&r->locals, address);
        return local ? local->region : REGION_STACK;
    }
    const uint64_t *page =
        recent->region == REGION_HEAP ? map_find(&r->heap_pages, address / HEAP_PAGE) : NULL;
    uint32_t block = page ? ((const uint16_t *)*page)[address % HEAP_PAGE / GRAIN] : 0;
    return block ? block : recent->region;
}

static inline bool reaches_cache(const struct regions *r, uint32_t region) {
    return !r->only_chosen || r->chosen[region];
}
