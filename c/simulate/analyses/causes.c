/* causes:level=NAME says why each miss of that level happened (Hill's three Cs). A miss is
 *
 * - coherence if another core's write took the line away; see parts/bus.h;
 * - cold if the line has never been in the cache;
 * - invalidated if a flush or an inclusive level took the line away;
 * - capacity if a fully associative LRU cache of the same size would miss too;
 * - conflict otherwise.
 *
 * An access that misses on several lines takes the first of these that applies to any.
 * With samples=1, some of the accesses are kept for a picture.
 *
 * To know a cold miss, every line that a cache ever had is remembered. most_lines=N sets how many
 * there may be in all caches together, in place of MOST_LINES. */
#include "analysis.h"
#include "samples.h"
#include "support/reuse.h"

enum outcome { COHERENCE, COLD, INVALIDATED, CAPACITY, CONFLICT, HIT, OUTCOMES };
static char *const outcome_names[] = {"coherence", "cold",     "invalidated",
                                      "capacity",  "conflict", "hits"};

enum { MOST_SET_GROUPS = 128, FARTHEST_REUSE = 1 << 20, REUSE_BINS = 96, MOST_LINES = 1 << 25 };

static uint64_t remembered_lines, most_lines;

/* What last happened to a line. EVICTED_BY has the evicting region added to it. */
enum history { NEVER_LOADED, LOADED, TAKEN_AWAY, EVICTED_BY };

/* What the copies of a private level add up to. */
struct totals {
    struct level *level; /* any of them */
    struct map evictions, conflicts;
    struct table by_region;
    uint64_t by_set[MOST_SET_GROUPS][OUTCOMES], by_distance[REUSE_BINS];
    struct samples *samples;
};

/* One for each copy. */
struct causes {
    struct level *level;
    struct totals *totals;
    const struct bus *bus; /* if the level is private */
    struct regions *regions;
    uint64_t lines;
    unsigned group_shift;
    uint32_t code_region;
    counter counters[OUTCOMES];
    struct reuse reuse;
    struct map history;
    uint32_t *last_user; /* a region, by slot */
};

/* Of one access. */
struct verdict {
    enum outcome outcome;
    uint64_t line, history, distance;
};

/* Distances below 8 have a bin each; after that there are four bins to a doubling. */
static uint64_t bin_start(unsigned bin) {
    return bin < 8 ? bin : (4ull + bin % 4) << (bin / 4 - 1);
}

static unsigned bin_of(uint64_t distance) {
    unsigned shift = 61 - __builtin_clzll(distance | 4);
    return 4 * shift + (distance >> shift);
}

static uint64_t pair(uint32_t evictor, uint32_t victim) {
    return (uint64_t)evictor << 32 | victim;
}

/* The fully associative cache that the real one is set beside has no prefetcher. */
INLINE uint64_t distance_of(struct causes *c, struct request r, uint64_t line) {
    if (r.origin == BY_PREFETCH)
        return 0;
    if (r.reads || c->level->write_allocate)
        return reuse_use(&c->reuse, line);
    uint64_t distance = reuse_distance(&c->reuse, line);
    return distance < c->lines ? reuse_use(&c->reuse, line) : distance;
}

INLINE uint64_t *history_of(struct causes *c, uint64_t line) {
    uint64_t *history = map_find(&c->history, line);
    if (history)
        return history;
    if (++remembered_lines > most_lines)
        errx(EXIT_BAD_INPUT,
             "To find the causes of misses, every line that a cache ever held is remembered. This "
             "run has more than the limit of %.1f million lines, in all caches together. Give it "
             "less data, or use `profile run` without --explain",
             most_lines / 1e6);
    return map_add(&c->history, line);
}

INLINE void judge_absence(struct causes *c, const struct visit *v, uint64_t distance,
                          uint32_t region, struct verdict *verdict) {
    uint64_t *history = history_of(c, v->line);
    enum outcome outcome = !v->missed                 ? HIT
                           : *history == NEVER_LOADED ? COLD
                           : *history == TAKEN_AWAY   ? INVALIDATED
                           : distance >= c->lines     ? CAPACITY
                                                      : CONFLICT;
    if (outcome < verdict->outcome)
        *verdict = (struct verdict){outcome, v->line, *history, verdict->distance};
    if (v->loaded || c->level->inclusion == EXCLUSIVE)
        *history = LOADED;
    if (v->evicted.is_line) {
        *map_at(&c->history, v->evicted.line) = EVICTED_BY + region;
        if (c->level->ledger->event->counted)
            ++*map_at(&c->totals->evictions, pair(region, c->last_user[v->slot]));
    }
}

INLINE void count(struct causes *c, uint64_t address, uint32_t region, struct verdict verdict) {
    if (verdict.outcome != HIT)
        tally(c->level->ledger, c->counters[verdict.outcome]);
    if (verdict.outcome == CONFLICT && verdict.history >= EVICTED_BY)
        ++*map_at(&c->totals->conflicts, pair(verdict.history - EVICTED_BY, region));
    if (verdict.distance < FARTHEST_REUSE)
        c->totals->by_distance[bin_of(verdict.distance)]++;
    table_at(&c->totals->by_region, region)[verdict.outcome]++;
    uint32_t set = verdict.line & c->level->cache.set_mask;
    c->totals->by_set[set >> c->group_shift][verdict.outcome]++;
    if (c->totals->samples)
        samples_offer(c->totals->samples, address, region, verdict.outcome);
}

INLINE uint32_t region_asked_for(struct causes *c, struct request r) {
    if (!is_demand(r))
        return region_of(c->regions, r.address);
    return r.origin == BY_FETCH ? c->code_region : c->level->ledger->event->region;
}

static void on_hit(void *state, const struct event *e, uint64_t line, int64_t slot) {
    struct causes *c = state;
    uint32_t region = c->last_user[slot] = e->kind == FETCH ? c->code_region : e->region;
    struct verdict verdict = {HIT, line, .distance = reuse_use(&c->reuse, line)};
    if (e->counted)
        count(c, e->address, region, verdict);
}

static void on_request(void *state, struct request r, const struct visit *visits, unsigned lines) {
    struct causes *c = state;
    const struct event *event = c->level->ledger->event;
    uint32_t region = region_asked_for(c, r);
    struct verdict verdict = {.outcome = HIT, .line = visits[0].line};
    for (const struct visit *v = visits; v < visits + lines; v++) {
        uint64_t distance = distance_of(c, r, v->line);
        verdict.distance = MAX(verdict.distance, distance);
        if (v->missed || v->loaded)
            judge_absence(c, v, distance, region, &verdict);
        if (v->slot != ABSENT)
            c->last_user[v->slot] = region;
    }
    if (c->bus && c->bus->is_coherence_miss && verdict.outcome != HIT)
        verdict.outcome = COHERENCE;
    if (event->counted && is_demand(r))
        count(c, r.address, region, verdict);
}

static void on_removal(void *state, uint64_t line, enum removal why) {
    /* The bus remembers its own, for as long as the cache could have kept the line. */
    if (why == BY_FLUSH || why == BY_INCLUSION)
        *map_at(&((struct causes *)state)->history, line) = TAKEN_AWAY;
}

static bool can_happen(enum outcome outcome, const struct causes *c,
                       const struct machine *machine) {
    if (outcome == COHERENCE)
        return c->bus;
    for (const struct level *below = c->level->next; below; below = below->next)
        if (below->inclusion == INCLUSIVE)
            return true;
    return outcome != INVALIDATED || machine->hints;
}

static unsigned group_shift(const struct level *level) {
    return __builtin_ctzll(MAX(set_count(level->shape) / MOST_SET_GROUPS, 1));
}

static void watch(struct level *level, struct totals *totals, struct machine *machine,
                  struct regions *regions) {
    NEW(struct causes, c);
    *c = (struct causes){
        .level = totals->level = level,
        .totals = totals,
        .bus = level->on_departure ? machine->bus : NULL,
        .regions = regions,
        .lines = level->shape.size / level->shape.line,
        .group_shift = group_shift(level),
        .code_region = regions_named(regions, "instructions"),
    };
    c->reuse.farthest = MAX(c->lines, FARTHEST_REUSE);
    ZEROED(c->last_user, c->lines);
    for (enum outcome each = 0; each < HIT; each++)
        if (can_happen(each, c, machine))
            c->counters[each] = ledger_counter(&machine->ledger, level->name, outcome_names[each]);
    level_watch(level, (struct watcher){c, on_request, on_hit, on_removal, NULL});
}

static void *start(const struct description *d, struct machine *machine, struct program *program) {
    NEW(struct totals, totals);
    totals->by_region.width = OUTCOMES;
    most_lines = number_of(d, "most_lines") ? number_of(d, "most_lines") : MOST_LINES;
    if (number_of(d, "samples"))
        ZEROED(totals->samples, 0);
    for (size_t i = 0; i < machine->level_count; i++)
        if (says(d, "level", machine->levels[i]->name))
            watch(machine->levels[i], totals, machine, &program->regions);
    return totals;
}

static void print_pairs(const char *name, const struct map *pairs) {
    json_open(name, '[');
    MAP_EACH(entry, pairs) {
        JSON_ROW((entry->key_plus_one - 1) >> 32, (uint32_t)(entry->key_plus_one - 1),
                 entry->value);
    }
    json_close(']');
}

static void finish(void *state) {
    const struct totals *c = state;
    json_text("level", c->level->name);
    json_texts("outcomes", outcome_names, OUTCOMES);
    table_print("by_region", &c->by_region, c->by_region.rows, 0);
    json_open("by_set", '[');
    for (size_t group = 0; group < set_count(c->level->shape) >> group_shift(c->level); group++)
        json_numbers(NULL, c->by_set[group], OUTCOMES);
    json_close(']');
    print_pairs("evictions", &c->evictions);
    print_pairs("conflicts", &c->conflicts);
    json_open("distances", '[');
    for (unsigned bin = 0; bin_start(bin) < FARTHEST_REUSE; bin++)
        JSON_ROW(bin_start(bin + 1), c->by_distance[bin]);
    json_close(']');
    json_open("samples", '[');
    for (size_t i = 0; c->samples && i < c->samples->count; i++) {
        struct sample s = c->samples->kept[i];
        JSON_ROW(s.time, s.address, s.region, s.outcome);
    }
    json_close(']');
}

KIND(analysis, causes, .start = start, .finish = finish, .wants_regions = true);
