#include "detail.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "../models/map.h"
#include "../models/predictor.h"
#include "explain.h"
#include "footprint.h"
#include "regions.h"

/* Each kind of access has three columns: references, first-level misses, last-level misses. */
enum column {
    FETCHES = 0,
    READS = 3,
    WRITES = 6,
    BRANCHES = 9,
    JUMPS = 11,
    EVICTIONS = 13,
    WRITEBACKS,
    WRITETHROUGHS,
    CAUSE_COLUMNS,
    COLUMNS = CAUSE_COLUMNS + MISS_CAUSES,
};

static const char EVENTS[] = "Ir I1mr ILmr Dr D1mr DLmr Dw D1mw DLmw Bc Bcm Bi Bim "
                             "evictions writebacks writethroughs";

struct site {
    uint64_t address, counts[COLUMNS], uncounted;
    size_t successor; /* the site that came next last time, which saves most look-ups */
    char *file, *function;
    unsigned line;
};

static struct site *sites;
static size_t site_count, current;
static struct map site_numbers;
static struct cache caches[CACHE_LEVELS];
static struct predictor predictor;
static uint64_t smallest_line = UINT64_MAX;

static size_t site_number(uint64_t address) {
    uint64_t *number_plus_one = map_at(&site_numbers, address);
    if (*number_plus_one == 0) {
        PUSH(sites, site_count, (struct site){.address = address});
        *number_plus_one = site_count;
    }
    return *number_plus_one - 1;
}

void detail_start(void) {
    for (enum cache_level level = I1; level < CACHE_LEVELS; level++) {
        struct policy policy = level == plan.studied ? plan.policy : (struct policy){0};
        cache_init(&caches[level], plan.machine[level], policy);
        smallest_line = MIN(smallest_line, plan.machine[level].line);
    }
    site_number(0);
    explain_start();
    footprint_start();
}

static char *on_one_line(const char *name) {
    char *copy = present(strdup(name));
    for (char *at = copy; (at = strpbrk(at, "\r\n"));)
        *at = '?';
    return copy;
}

void detail_name_site(uint64_t address, unsigned line, const char *names) {
    size_t number = site_number(address);
    struct site *site = &sites[number];
    if (site->file)
        return;
    site->line = line;
    site->file = on_one_line(names);
    site->function = on_one_line(names + strlen(names) + 1);
}

static inline bool misses(enum cache_level level, struct outcome outcome, uint64_t *counts) {
    if (level == plan.studied) {
        counts[EVICTIONS] += outcome.evictions;
        counts[WRITEBACKS] += outcome.writebacks;
        counts[WRITETHROUGHS] += outcome.written_through;
    }
    return outcome.missed;
}

static inline void count_access(record access, enum cache_level level, struct outcome outcome,
                                enum column column, uint64_t *counts) {
    counts[column]++;
    if (misses(level, outcome, counts)) {
        counts[column + 1]++;
        counts[column + 2] += misses(LL, cache_access(&caches[LL], access), counts);
    }
}

static void take_fetch(record fetch, uint64_t *counts) {
    /* Most instructions are on the line of the one before, which no policy has evicted. */
    static uint64_t previous_line = UINT64_MAX;
    uint64_t address = RECORD_ADDRESS(fetch), shift = caches[I1].line_shift;
    uint64_t last_line = (address + RECORD_SIZE(fetch) - 1) >> shift;
    if (address >> shift == previous_line && last_line == previous_line)
        counts[FETCHES]++;
    else
        count_access(fetch, I1, cache_access(&caches[I1], fetch), FETCHES, counts);
    previous_line = last_line;
}

static void take_data(record access, bool counted, uint64_t *counts) {
    bool needs_region = plan.only_chosen || plan.explain || plan.footprint;
    unsigned region = needs_region ? region_of(RECORD_ADDRESS(access)) : 0;
    if (plan.footprint && counted)
        footprint_take(access, region);
    if (!reaches_cache(region))
        return;
    access = cut_to_line(access, smallest_line);
    struct outcome outcome =
        plan.explain ? explain_access(&caches[D1], access, region, counted, counts + CAUSE_COLUMNS)
                     : cache_access(&caches[D1], access);
    count_access(access, D1, outcome, RECORD_KIND(access) == WRITE ? WRITES : READS, counts);
}

void detail_take(record *records, size_t count, bool counted) {
    static uint64_t ignored[COLUMNS];
    for (const record *r = records; r < records + count; r++) {
        enum record_kind kind = RECORD_KIND(*r);
        uint64_t address = RECORD_ADDRESS(*r);
        if (kind == FETCH) {
            if (sites[sites[current].successor].address != address) {
                size_t next = site_number(address);
                sites[current].successor = next;
            }
            current = sites[current].successor;
            sites[current].uncounted += !counted;
        }
        uint64_t *counts = counted ? sites[current].counts : ignored;
        if (kind == FETCH) {
            take_fetch(*r, counts);
        } else if (kind == BRANCH) {
            counts[BRANCHES]++;
            counts[BRANCHES + 1] += predict_branch(&predictor, sites[current].address, address);
        } else if (kind == JUMP) {
            counts[JUMPS]++;
            counts[JUMPS + 1] += predict_jump(&predictor, sites[current].address, address);
        } else {
            take_data(*r, counted, counts);
        }
    }
}

static void write_row(FILE *file, const uint64_t *counts) {
    for (int column = 0; column < (plan.explain ? COLUMNS : CAUSE_COLUMNS); column++)
        fprintf(file, " %" PRIu64, counts[column]);
    fputc('\n', file);
}

static void write_profile(void) {
    uint64_t totals[COLUMNS] = {0};
    FILE *file = fopen(plan.profile, "w");
    if (!file)
        err(1, "%s", plan.profile);
    fprintf(file, "events: %s%s\n", EVENTS, plan.explain ? " cold capacity conflict" : "");
    for (const struct site *site = sites; site < sites + site_count; site++) {
        if (!(site->counts[FETCHES] || site->counts[READS] || site->counts[WRITES]))
            continue;
        fprintf(file, "fl=%s\nfn=%s\n%u", site->file ? site->file : "???",
                site->file ? site->function : "???", site->line);
        write_row(file, site->counts);
        for (int column = 0; column < COLUMNS; column++)
            totals[column] += site->counts[column];
    }
    fprintf(file, "summary:");
    write_row(file, totals);
    if (fclose(file))
        err(1, "%s", plan.profile);
}

void detail_finish(void) {
    write_profile();
    if (plan.explain)
        explain_print();
    if (plan.footprint)
        footprint_print();
    if (!plan.addresses)
        return;
    const char *comma = "";
    printf(",\n\"addresses\": [");
    for (const struct site *site = sites; site < sites + site_count; site++) {
        if (site->counts[FETCHES] || site->uncounted) {
            printf("%s[%" PRId64 ",%" PRIu64 ",%" PRIu64 "]", comma, site->address - load_offset,
                   site->counts[FETCHES], site->uncounted);
            comma = ",";
        }
    }
    printf("]");
}
