/* Many caches of one line size with any policy, each simulated by itself.
 *
 * One table says, for each line, which of the caches hold it and in which it is dirty, a bit a
 * cache. So one look-up finds the caches that miss, and under FIFO or random replacement, where a
 * hit changes nothing, the others cost nothing. */
#include "models.h"

enum { GROUP = 64 }; /* caches to a word of bits; more make several groups */

/* A line that some cache of the group holds. Number 0 stands for an empty way. */
struct holding {
    uint64_t line, holders, dirty; /* a free one has the next free number as its `line` */
};

struct member {
    struct cache cache;
    uint32_t *holding_in;               /* by slot */
    struct cache_counts counts, *given; /* the second is the caller's copy */
};

struct group {
    struct member members[GROUP];
    uint64_t all;
    struct map numbers;
    struct holding *holdings;
    size_t holding_count;
    uint32_t first_free;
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
    for (uint64_t left = (mask), bit; left && (bit = __builtin_ctzll(left), true); left &= left - 1)

struct holders *holders_new(const struct description *level, uint64_t line, uint64_t smallest) {
    NEW(struct holders, h);
    *h = (struct holders){.level = level,
                          .line_shift = __builtin_ctzll(line),
                          .smallest_line = smallest,
                          .write_through = number_of(level, "write_through"),
                          .write_allocate = !number_of(level, "no_write_allocate")};
    return h;
}

void holders_add(struct holders *h, struct geometry shape, struct cache_counts *counts) {
    if (h->count % GROUP == 0)
        PUSH(h->groups, h->group_count, (struct group){0});
    struct group *g = &h->groups[h->count / GROUP];
    if (g->holding_count == 0)
        PUSH(g->holdings, g->holding_count, (struct holding){0});
    g->all |= 1ull << h->count % GROUP;
    struct member *m = &g->members[h->count++ % GROUP];
    cache_init(&m->cache, shape, text_of(h->level, "replacement"), number_of(h->level, "seed"));
    ZEROED(m->holding_in, shape.size / shape.line);
    m->given = counts;
}

static uint32_t add_holding(struct group *g, uint64_t line) {
    uint32_t number = g->first_free ? g->first_free : g->holding_count;
    if (g->first_free)
        g->first_free = g->holdings[number].line;
    else
        PUSH(g->holdings, g->holding_count, (struct holding){0});
    g->holdings[number].line = line;
    return *map_add(&g->numbers, line) = number;
}

static void free_holding(struct group *g, uint32_t number) {
    map_remove(&g->numbers, g->holdings[number].line);
    g->holdings[number].line = g->first_free;
    g->first_free = number;
}

INLINE void load(struct group *g, uint64_t missing, uint64_t line, uint32_t number, bool counted) {
    struct holding *holdings = g->holdings;
    EACH_BIT(at, missing) {
        struct member *m = &g->members[at];
        int64_t slot = cache_fill(&m->cache, (struct use){.line = line}, &(struct leaver){0});
        uint32_t *in_slot = &m->holding_in[slot], evicted = *in_slot;
        struct holding *old = &holdings[evicted];
        *in_slot = number;
        m->counts.evictions += counted & (evicted != 0);
        if (old->dirty) {
            m->counts.writebacks += counted & old->dirty >> at;
            old->dirty &= ~(1ull << at);
        }
        if (!(old->holders &= ~(1ull << at)) && evicted)
            free_holding(g, evicted);
    }
    holdings[number].holders = g->all;
}

/* Returns the caches that miss. */
INLINE uint64_t use_line(struct holders *h, struct group *g, uint64_t line, record access) {
    enum access_kind kind = RECORD_KIND(access);
    const uint64_t *found = map_find(&g->numbers, line);
    uint32_t number = found ? *found : 0;
    uint64_t holding = g->holdings[number].holders, missing = g->all & ~holding;
    if (g->members[0].cache.policy.on_hit)
        EACH_BIT(at, holding) {
            cache_use(&g->members[at].cache, (struct use){.line = line});
        }
    if (missing && (kind != WRITE || h->write_allocate)) {
        number = number ? number : add_holding(g, line);
        load(g, missing, line, number, !(access & UNCOUNTED));
    }
    if ((kind == WRITE || kind == MODIFY) && !h->write_through)
        g->holdings[number].dirty = g->holdings[number].holders;
    return missing;
}

/* Adds 1 for each cache that missed. Eight bits are spread over the bytes of a word at a time, so
 * the sums must be emptied before one reaches 256. */
INLINE void add_bits(uint64_t sums[GROUP / 8], uint64_t bits) {
    for (unsigned byte = 0; byte < GROUP / 8; byte++) {
        uint64_t apart = (bits >> 8 * byte & 0xff) * 0x0101010101010101 & 0x8040201008040201;
        sums[byte] += (apart + 0x7f7f7f7f7f7f7f7f) >> 7 & 0x0101010101010101;
    }
}

static void run_group(struct holders *h, struct group *g, const record *records, size_t count) {
    uint64_t sums[TALLIES][GROUP / 8] = {0};
    for (const record *r = records; r < records + count; r++) {
        uint64_t address = RECORD_ADDRESS(*r), missing = 0;
        uint64_t end = address + cut_size(MAX(RECORD_SIZE(*r), 1), h->smallest_line);
        for (uint64_t line = address >> h->line_shift; line << h->line_shift < end; line++)
            missing |= use_line(h, g, line, *r);
        add_bits(sums[tally_of(*r)], missing);
    }
    for (enum tally tally = TALLY_READ; tally < TALLY_NONE; tally++)
        EACH_BIT(at, g->all) {
            g->members[at].counts.misses[tally] += sums[tally][at / 8] >> at % 8 * 8 & 0xff;
        }
}

void holders_run(struct holders *h, const record *records, size_t count) {
    for (struct group *g = h->groups; g < h->groups + h->group_count; g++)
        for (size_t done = 0; done < count; done += UINT8_MAX)
            run_group(h, g, records + done, MIN(count - done, UINT8_MAX));
    for (const record *r = records; r < records + count; r++)
        h->writes += !(*r & UNCOUNTED) & (RECORD_KIND(*r) == WRITE || RECORD_KIND(*r) == MODIFY);
    for (size_t i = 0; i < h->count; i++) {
        struct member *m = &h->groups[i / GROUP].members[i % GROUP];
        *m->given = m->counts;
        if (h->write_through || !h->write_allocate)
            m->given->writethroughs = h->write_through ? h->writes : m->counts.misses[TALLY_WRITE];
    }
}
