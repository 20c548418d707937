#include "regions.h"

void regions_init(struct regions *r, struct plan plan) {
    const struct description *image = plan_next(plan, "image", NULL);
    const struct description *only = plan_next(plan, "only", NULL);
    *r = (struct regions){.image_low = number_of(image, "low"),
                          .image_high = number_of(image, "high"),
                          .linked_entry = number_of(image, "entry"),
                          .only_chosen = only,
                          .plan = plan};
    ZEROED(r->elements, plan.count);
    ZEROED(r->chosen, FIRST_VARIABLE + plan.count);
    for (uint32_t area = 0; area < FIRST_VARIABLE; area++)
        r->chosen[area] = number_of(only, "areas") >> area & 1;
    PLAN_EACH(d, plan, "region") {
        struct span span = {number_of(d, "low"), number_of(d, "high"),
                            FIRST_VARIABLE + r->variable_count};
        r->chosen[span.region] = number_of(d, "chosen");
        r->elements[r->variable_count] = number_of(d, "element");
        PUSH(r->variables, r->variable_count, span);
    }
    PLAN_EACH(d, plan, "local") {
        uint32_t region = regions_named(r, text_of(d, "name"));
        r->chosen[region] = r->chosen[REGION_STACK];
        locals_declare(&r->locals, d, region);
    }
}

void regions_load_at(struct regions *r, uint64_t entry) {
    r->load_offset = r->linked_entry ? entry - r->linked_entry : 0;
    memset(r->recent, 0, sizeof r->recent);
}

uint32_t regions_named(struct regions *r, const char *name) {
    size_t before = region_count(r);
    uint32_t region = FIRST_VARIABLE + r->variable_count + name_number(&r->later_names, name);
    if (region == before) {
        r->chosen = present(realloc(r->chosen, (region + 1) * sizeof *r->chosen));
        r->chosen[region] = false;
        PLAN_EACH(d, r->plan, "library") {
            size_t length = strlen(text_of(d, "name"));
            r->chosen[region] |=
                strncmp(name, text_of(d, "name"), length) == 0 && name[length] == ' ';
        }
        size_t count = r->later_names.count - 1;
        PUSH(r->allocated, count, (struct site_blocks){0});
    }
    return region;
}

/* The index of the first span that ends above the address. */
static size_t first_above(const struct span *spans, size_t count, uint64_t address) {
    size_t low = 0;
    for (size_t high = count; low < high;) {
        size_t middle = (low + high) / 2;
        if (spans[middle].high <= address)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static void mark_in_page(uint64_t grains, uint64_t page, uint64_t low, uint64_t high,
                         uint16_t region) {
    uint64_t end = MIN(high, (page + 1) * HEAP_PAGE);
    for (uint64_t at = MAX(low / GRAIN * GRAIN, page * HEAP_PAGE); at < end; at += GRAIN)
        ((uint16_t *)grains)[at % HEAP_PAGE / GRAIN] = region;
}

/* Region 0 forgets what was there. */
static void heap_mark(struct map *pages, uint64_t low, uint64_t high, uint16_t region) {
    /* A program may map far more than it has blocks. */
    if (region == 0 && (high - low) / HEAP_PAGE > pages->used) {
        MAP_EACH(entry, pages) {
            mark_in_page(entry->value, entry->key_plus_one - 1, low, high, 0);
        }
        return;
    }
    for (uint64_t page = low / HEAP_PAGE; page <= (high - 1) / HEAP_PAGE; page++) {
        uint64_t *grains = region ? map_at(pages, page) : map_find(pages, page);
        if (grains && !*grains)
            *grains = (uint64_t)present(calloc(GRAINS_A_PAGE, sizeof(uint16_t)));
        if (grains)
            mark_in_page(*grains, page, low, high, region);
    }
}

void regions_map(struct regions *r, struct span span) {
    if (span.low >= span.high)
        return;
    heap_mark(&r->heap_pages, span.low, span.high, 0);
    size_t first = first_above(r->mappings, r->mapping_count, span.low), end = first, count = 0;
    while (end < r->mapping_count && r->mappings[end].low < span.high)
        end++;
    if (first == end && span.region == REGION_HEAP)
        return;

    struct span instead[3];
    if (first < end && r->mappings[first].low < span.low)
        instead[count++] =
            (struct span){r->mappings[first].low, span.low, r->mappings[first].region};
    if (span.region != REGION_HEAP)
        instead[count++] = span;
    if (first < end && r->mappings[end - 1].high > span.high) {
        instead[count] = r->mappings[end - 1];
        instead[count++].low = span.high;
    }
    r->mappings = present(realloc(r->mappings, (r->mapping_count + 3) * sizeof span));
    memmove(r->mappings + first + count, r->mappings + end, (r->mapping_count - end) * sizeof span);
    memcpy(r->mappings + first, instead, count * sizeof span);
    r->mapping_count += count - (end - first);
    memset(r->recent, 0, sizeof r->recent);
}

/* A name is "FILE:LINE" or "FILE:LINE from FILE:LINE". */
static bool is_part_of(const char *part, const char *name) {
    const char *caller = strstr(name, " from ");
    if (caller && strlen(part) == (size_t)(caller - name) &&
        strncmp(part, name, caller - name) == 0)
        return true;
    return strcmp(part, name) == 0 || (caller && strcmp(part, caller + strlen(" from ")) == 0);
}

/* A large block is cheaper to keep as one span. */
void regions_allocate(struct regions *r, uint64_t low, uint64_t high, const char *name) {
    enum { LARGE = 1 << 20 };
    size_t before = region_count(r);
    uint32_t region = regions_named(r, name);
    if (region == before) {
        r->chosen[region] = r->chosen[REGION_HEAP];
        PLAN_EACH(d, r->plan, "site") {
            r->chosen[region] |= is_part_of(text_of(d, "name"), name);
        }
    }
    if (low >= high)
        return;
    struct site_blocks *blocks = &r->allocated[region - FIRST_VARIABLE - r->variable_count];
    blocks->latest = (struct span){low, high, region};
    if (blocks->count < FEW_BLOCKS)
        blocks->earliest[blocks->count] = blocks->latest;
    blocks->count++;
    places_add(&blocks->places, low, high - low, &r->series_begun);
    bool is_small = high - low < LARGE && region <= UINT16_MAX;
    regions_map(r, (struct span){low, high, is_small ? REGION_HEAP : region});
    if (is_small)
        heap_mark(&r->heap_pages, low, high, region);
}

void regions_pass(struct regions *r, uint32_t function, const uint64_t *pointers, size_t count) {
    struct locals *l = &r->locals;
    size_t first_later = FIRST_VARIABLE + r->variable_count;
    l->function = function, l->parameter_count = count;
    for (size_t i = 0; i < count; i++) {
        l->parameters[i] = pointers[i];
        uint64_t region = region_of(r, FOR_SOURCE, RECORD_ADDRESS(pointers[i]));
        if (region >= first_later && r->allocated[region - first_later].count)
            map_at(&l->passed, region << 32 | function << 8 | i);
    }
}

/* The span that holds the address, or else the gap that does, within `bounds` and of its region. */
static struct span search(const struct span *spans, size_t count, uint64_t at, struct span bounds) {
    size_t above = first_above(spans, count, at);
    struct span found = {above ? spans[above - 1].high : 0,
                         above < count ? spans[above].low : UINT64_MAX, bounds.region};
    if (above < count && spans[above].low <= at)
        found = spans[above];
    return (struct span){MAX(found.low, bounds.low), MIN(found.high, bounds.high), found.region};
}

struct span regions_search(const struct regions *r, uint64_t address) {
    uint64_t offset = r->load_offset, low = r->image_low + offset, high = r->image_high + offset;
    if (address < low)
        return search(r->mappings, r->mapping_count, address, (struct span){0, low, REGION_HEAP});
    if (address >= high)
        return search(r->mappings, r->mapping_count, address,
                      (struct span){high, UINT64_MAX, REGION_HEAP});
    struct span image = {r->image_low, r->image_high, REGION_UNNAMED};
    struct span linked = search(r->variables, r->variable_count, address - offset, image);
    return (struct span){linked.low + offset, linked.high + offset, linked.region};
}

struct object regions_object(const struct regions *r, uint32_t region, uint64_t address) {
    if (region < FIRST_VARIABLE)
        return (struct object){0};
    if (region < FIRST_VARIABLE + r->variable_count) {
        struct span variable = regions_search(r, address);
        return (struct object){variable.low, variable.high, 0};
    }
    const struct site_blocks *blocks = &r->allocated[region - FIRST_VARIABLE - r->variable_count];
    for (size_t i = blocks->count; i > 0 && blocks->count <= FEW_BLOCKS; i--) {
        struct span block = blocks->earliest[i - 1];
        if (block.low <= address && address < block.high)
            return (struct object){block.low, block.high, i};
    }
    return (struct object){0};
}
