#include "explain.h"

#include <inttypes.h>
#include <stdio.h>

#include "../models/reuse.h"
#include "regions.h"

enum {
    MOST_SET_GROUPS = 128,
    FARTHEST_REUSE = 1 << 20,
    REUSE_BINS = 96,
    MOST_SAMPLES = 12000,
    LOADED = 1, /* in `history`; above it, the evicting region plus two */
    EVICTED_BY = 2,
};

static struct reuse reuse;
static struct map history, evictions, conflicts;
static uint64_t (*by_region)[HIT + 1], by_set[MOST_SET_GROUPS][HIT + 1];
static uint64_t by_distance[REUSE_BINS], lines, sets, accesses;

/* An access is in the picture if its hash is low enough. Taking every n-th would show only one
 * of two arrays that are used in turn. */
static struct sample {
    uint64_t time, address;
    unsigned region, cause;
} samples[MOST_SAMPLES];
static size_t sample_count;
static unsigned thinning;

struct verdict {
    unsigned region, evictor;
    bool counted, allocates;
    enum cause cause;
    uint64_t line, distance;
};

void explain_start(void) {
    lines = plan.machine[D1].size / plan.machine[D1].line;
    sets = set_count(plan.machine[D1]);
    reuse.farthest = MAX(lines, FARTHEST_REUSE);
    ZEROED(by_region, FIRST_SYMBOL + plan.region_count);
}

/* Distances below 8 have a bin each; after that there are four bins to a doubling. */
static uint64_t bin_start(unsigned bin) {
    return bin < 8 ? bin : (4ull + bin % 4) << (bin / 4 - 1);
}

static unsigned bin_of(uint64_t distance) {
    unsigned shift = distance < 8 ? 0 : 61 - __builtin_clzll(distance);
    return 4 * shift + (distance >> shift);
}

static uint64_t pair(unsigned evictor, unsigned victim) {
    return (uint64_t)evictor << 32 | victim;
}

static void observe(uint64_t line, struct touched touched, void *context) {
    struct verdict *v = context;
    uint64_t distance = reuse_distance(&reuse, line);
    if (v->allocates || distance < lines)
        reuse_touch(&reuse, line);
    v->distance = MAX(v->distance, distance);
    if (!touched.missed)
        return;

    uint64_t *past = map_at(&history, line);
    enum cause cause = *past == 0 ? COLD : distance >= lines ? CAPACITY : CONFLICT;
    if (cause < v->cause)
        v->cause = cause, v->line = line, v->evictor = *past - EVICTED_BY;
    if (touched.loaded)
        *past = LOADED;
    if (touched.evicted.line_plus_one) {
        *map_at(&history, touched.evicted.line_plus_one - 1) = EVICTED_BY + v->region;
        if (v->counted)
            ++*map_at(&evictions, pair(v->region, touched.evicted.owner));
    }
}

static bool is_sampled(uint64_t time) {
    uint64_t hash = time * GOLDEN_RATIO;
    return ((hash ^ hash >> 29) * GOLDEN_RATIO >> 24 & ((1ull << thinning) - 1)) == 0;
}

static void add_sample(struct sample sample) {
    while (sample_count == MOST_SAMPLES) {
        thinning++;
        sample_count = 0;
        for (size_t i = 0; i < MOST_SAMPLES; i++)
            if (is_sampled(samples[i].time))
                samples[sample_count++] = samples[i];
    }
    if (is_sampled(sample.time))
        samples[sample_count++] = sample;
}

struct outcome explain_access(struct cache *cache, record access, unsigned region, bool counted,
                              uint64_t causes[MISS_CAUSES]) {
    struct verdict v = {
        .region = region,
        .counted = counted,
        .allocates = RECORD_KIND(access) != WRITE || !cache->policy.no_write_allocate,
        .cause = HIT,
        .line = RECORD_ADDRESS(access) >> cache->line_shift,
    };
    struct outcome outcome = cache_access_observed(cache, access, region, observe, &v);
    if (!counted)
        return outcome;
    if (v.cause != HIT)
        causes[v.cause]++;
    if (v.cause == CONFLICT)
        ++*map_at(&conflicts, pair(v.evictor, region));
    if (v.distance < FARTHEST_REUSE)
        by_distance[bin_of(v.distance)]++;
    by_region[region][v.cause]++;
    by_set[(v.line & (sets - 1)) / MAX(sets / MOST_SET_GROUPS, 1)][v.cause]++;
    add_sample((struct sample){accesses++, RECORD_ADDRESS(access), region, v.cause});
    return outcome;
}

/* Prints `"name": [` and then rows of numbers. */
static const char *separator;

static void start_rows(const char *name) {
    printf("%s,\n\"%s\": [", separator ? "]" : "", name);
    separator = "";
}

static void print_row(const uint64_t *numbers, size_t count) {
    for (size_t i = 0; i < count; i++)
        printf("%s%s%" PRIu64, i ? "," : separator, i ? "" : "[", numbers[i]);
    printf("]");
    separator = ",";
}

#define ROW(...) print_row((uint64_t[]){__VA_ARGS__}, sizeof((uint64_t[]){__VA_ARGS__}) / 8)

void explain_print(void) {
    start_rows("regions");
    for (size_t region = 0; region < FIRST_SYMBOL + plan.region_count; region++) {
        const uint64_t *n = by_region[region];
        if (n[COLD] + n[CAPACITY] + n[CONFLICT] + n[HIT])
            ROW(region, n[COLD], n[CAPACITY], n[CONFLICT], n[HIT]);
    }
    start_rows("sets");
    for (size_t group = 0; group < MIN(sets, MOST_SET_GROUPS); group++)
        print_row(by_set[group], HIT + 1);
    start_rows("evictions");
    MAP_EACH(entry, &evictions) {
        ROW((entry->key_plus_one - 1) >> 32, (uint32_t)(entry->key_plus_one - 1), entry->value);
    }
    start_rows("conflicts");
    MAP_EACH(entry, &conflicts) {
        ROW((entry->key_plus_one - 1) >> 32, (uint32_t)(entry->key_plus_one - 1), entry->value);
    }
    start_rows("distances");
    for (unsigned bin = 0; bin_start(bin) < FARTHEST_REUSE; bin++)
        ROW(bin_start(bin + 1), by_distance[bin]);
    start_rows("samples");
    for (const struct sample *s = samples; s < samples + sample_count; s++)
        ROW(s->time, s->address, s->region, s->cause);
    printf("]");
}
