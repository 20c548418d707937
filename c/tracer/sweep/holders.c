#include "holders.h"

/* A line's entry has a bit for each cache that holds it, and above those a bit for each where it is
 * dirty. More caches than fit make several groups. */
enum { GROUP = 32 };

struct group {
    struct map entries;
    uint32_t all;
    struct cache caches[GROUP];
    struct holder_counts counts[GROUP];
};

struct holders {
    const struct description *level;
    uint64_t line_shift, smallest_line;
    bool write_through, write_allocate;
    struct group *groups;
    size_t count, group_count;
    uint64_t writes;
};

#define EACH_BIT(bit, mask)                                                                        \
    for (uint32_t left = (mask), bit; left && (bit = __builtin_ctz(left), true); left &= left - 1)

struct holders *holders_new(const struct description *level, uint64_t line, uint64_t smallest) {
    NEW(struct holders, h);
    *h = (struct holders){.level = level,
                          .line_shift = __builtin_ctzll(line),
                          .smallest_line = smallest,
                          .write_through = number_of(level, "write_through"),
                          .write_allocate = !number_of(level, "no_write_allocate")};
    return h;
}

void holders_add(struct holders *h, struct geometry shape) {
    if (h->count % GROUP == 0)
        PUSH(h->groups, h->group_count, (struct group){0});
    struct group *g = &h->groups[h->count / GROUP];
    g->all |= 1u << h->count % GROUP;
    cache_init(&g->caches[h->count++ % GROUP], shape, text_of(h->level, "replacement"),
               number_of(h->level, "seed"));
}

static inline void load(struct group *g, unsigned cache, uint64_t line, bool counted) {
    struct leaver evicted;
    cache_fill(&g->caches[cache], (struct use){.line = line}, &evicted);
    if (!evicted.is_line)
        return;
    uint64_t *entry = map_find(&g->entries, evicted.line);
    g->counts[cache].evictions += counted;
    g->counts[cache].writebacks += *entry >> (GROUP + cache) & counted;
    if (!(*entry &= ~(0x100000001ull << cache)))
        map_remove(&g->entries, evicted.line);
}

/* Returns the caches that miss. */
static inline uint32_t use_line(struct holders *h, struct group *g, uint64_t line, record access) {
    enum access_kind kind = RECORD_KIND(access);
    uint64_t *entry = map_find(&g->entries, line);
    uint32_t holding = entry ? *entry : 0, missing = g->all & ~holding;
    if (g->caches[0].policy->on_hit)
        EACH_BIT(cache, holding) {
            struct cache *c = &g->caches[cache];
            cache_hit(c, cache_probe(c, line), (struct use){.line = line});
        }
    if (missing && (kind != WRITE || h->write_allocate)) {
        EACH_BIT(cache, missing) {
            load(g, cache, line, !(access & UNCOUNTED));
        }
        entry = map_at(&g->entries, line);
        *entry |= holding = g->all;
    }
    if (entry && (kind == WRITE || kind == MODIFY) && !h->write_through)
        *entry |= (uint64_t)holding << GROUP;
    return missing;
}

void holders_run(struct holders *h, const record *records, size_t count) {
    for (struct group *g = h->groups; g < h->groups + h->group_count; g++) {
        for (const record *r = records; r < records + count; r++) {
            uint64_t address = RECORD_ADDRESS(*r);
            uint64_t end = address + cut_size(MAX(RECORD_SIZE(*r), 1), h->smallest_line);
            uint32_t missing = 0;
            for (uint64_t line = address >> h->line_shift; line << h->line_shift < end; line++)
                missing |= use_line(h, g, line, *r);
            enum tally tally = tally_of(*r);
            EACH_BIT(cache, missing) {
                g->counts[cache].misses[tally]++;
            }
        }
    }
    for (const record *r = records; r < records + count; r++)
        h->writes += !(*r & UNCOUNTED) && (RECORD_KIND(*r) == WRITE || RECORD_KIND(*r) == MODIFY);
}

struct holder_counts holders_counts(const struct holders *h, size_t number) {
    struct holder_counts counts = h->groups[number / GROUP].counts[number % GROUP];
    if (h->write_through)
        counts.writethroughs = h->writes;
    else if (!h->write_allocate)
        counts.writethroughs = counts.misses[TALLY_WRITE];
    return counts;
}
