/* One level of a hierarchy: a cache, what stands beside it, and its dealings with the next.
 * With nothing named but a size, it is cachegrind's:
 *
 * - an access uses each line that it covers, the lowest first, and is at most one miss;
 * - on a miss, the next level is given the same access, whole;
 * - write-backs and writes passed through are counted, but go nowhere.
 *
 * With `pass_writes` they go down too, by Dinero's rules: a fill is a read, it goes before the
 * write-back of the line that it evicts, and a write of a whole line needs no fill.
 *
 *   cache:name=NAME,size=BYTES,ways=N,line=BYTES,replacement=KIND,seed=N
 *         next=NAME            the level below; without one, memory is
 *         write_through=1  no_write_allocate=1
 *         inclusion=inclusive  what it evicts also leaves the levels above
 *         inclusion=exclusive  it holds only what the level above has evicted
 *         prefetch=KIND  victim=LINES
 *         counts_memory=1      count what goes from it to memory
 *         traffic=1            count evictions and writes; 2 adds arrivals and bytes */
#ifndef LEVEL_H
#define LEVEL_H

#include "cache.h"
#include "future.h"
#include "prefetch/prefetcher.h"
#include "ledger.h"

/* What began a request. The first three are the program's demands. */
enum origin { BY_FETCH, BY_READ, BY_WRITE, BY_PASSED_WRITE, BY_PREFETCH, ORIGINS };

struct request {
    uint64_t address;
    uint32_t size;
    uint8_t origin;
    bool reads, writes;
};

static inline bool is_demand(struct request request) {
    return request.origin <= BY_WRITE;
}

/* What happened to one line of a request. */
struct visit {
    uint64_t line;
    int32_t slot; /* ABSENT if the line is not there afterwards */
    bool missed, loaded, first_use;
    bool from_victim_buffer;
    struct leaver evicted; /* from the cache */
    struct leaver leaving; /* the level: the same, unless a victim buffer came between */
};

/* Why a line is taken from a level that would have kept it. A copy-back takes only its dirty bit.
 */
enum removal { BY_FLUSH, BY_INCLUSION, BY_COHERENCE, BY_COPY_BACK };

/* An analysis that follows one level closely. Each hook is given its state first. */
struct watcher {
    void *state;
    /* Called for each request once the level has dealt with it, and before the next level does. It
     * has a visit for each line that the request covers. */
    void (*on_request)(void *state, struct request, const struct visit *visits, unsigned count);
    /* Called in its place for most demands that lie on one line and hit, and must do the same. */
    void (*on_hit)(void *state, struct request, uint64_t line, int32_t slot);
    /* May be left out. Called when a line is taken from the level that it would have kept. */
    void (*on_removal)(void *state, uint64_t line, enum removal why);
    struct watcher *next;
};

struct level {
    const char *name;
    unsigned core; /* whose it is, if it is private */
    struct geometry shape;
    struct cache cache;
    struct ledger *ledger;
    bool write_through, write_allocate, pass_writes;
    bool is_plain; /* a hit concerns nothing but the cache and its policy */
    bool is_bare;  /* it writes back, allocates, and keeps and swaps lines with nothing else */
    enum { NEITHER, INCLUSIVE, EXCLUSIVE } inclusion;

    struct level *next, **above;
    size_t above_count;
    /* If set, sees each request that leaves for the next level, and may answer it instead. */
    bool (*intercept)(void *interceptor, struct level *from, struct request request);
    /* If set, is told of each line that leaves the level. */
    void (*on_departure)(void *interceptor, const struct level *from, uint64_t line);
    void *interceptor;
    uint64_t line_below;

    struct cache *victim_buffer;
    const struct prefetcher *prefetcher;
    void *prefetcher_state;
    struct future *future;
    uint64_t uses;
    struct watcher *watchers;

    struct {
        counter arrivals[ORIGINS], misses[ORIGINS], to_memory[ORIGINS];
        counter evictions, writebacks, writethroughs, bytes_in, bytes_out;
        counter victim_hits, prefetches, prefetch_fills, prefetches_used, back_invalidations;
    } counters;
    uint64_t arrived_for, missed_for; /* the ledger's serial, so that an access counts once */
};

/* level_new.c. `machine` is the description of that name. */
struct level *level_new(const struct description *d, struct geometry shape,
                        const struct description *machine, struct ledger *, struct futures *);
void level_link(struct level *level, struct level *next);
void level_watch(struct level *level, struct watcher watcher);

/* level.c */
void level_take(struct level *level, struct request request);
/* For a request on one line, which the level is known to lack. */
void level_take_miss(struct level *level, struct request request);
void level_write_back(struct level *level, uint64_t line);

INLINE uint64_t first_line(const struct level *l, const struct event *e) {
    return e->address >> l->cache.line_shift;
}

INLINE uint64_t last_line(const struct level *l, const struct event *e) {
    return (e->address + e->size - 1) >> l->cache.line_shift;
}

/* All that a plain level does on a hit. If it lacks the line, nothing changes. */
INLINE bool level_use_line(struct level *l, uint64_t line, bool writes, uint64_t instruction) {
    int32_t slot = cache_probe(&l->cache, line);
    if (slot == ABSENT)
        return false;
    cache_hit(&l->cache, slot, &(struct use){.line = line, .instruction = instruction});
    l->cache.flags[slot] |= writes ? DIRTY : 0;
    return true;
}

/* Deals with an access if it is a plain hit, on one line or on two, and else changes nothing. */
INLINE bool is_plain_hit(struct level *l, const struct event *e, bool writes,
                         unsigned needed_flags) {
    uint64_t line = first_line(l, e), last = last_line(l, e);
    if (!l->is_plain)
        return false;
    if (needed_flags) {
        int32_t slot = cache_probe(&l->cache, line);
        if (slot == ABSENT || last != line || !(l->cache.flags[slot] & needed_flags))
            return false;
    }
    if (last == line)
        return level_use_line(l, line, writes, e->instruction);
    return last == line + 1 && cache_probe(&l->cache, last) != ABSENT &&
           level_use_line(l, line, writes, e->instruction) &&
           level_use_line(l, last, writes, e->instruction);
}

/* inclusion.c */
/* Takes a range of bytes out of one level, and returns whether any of it was dirty. */
bool level_remove(struct level *level, uint64_t address, uint64_t size, enum removal why);
/* The same for one line, whose data goes to whoever takes it. */
struct leaver level_take_away(struct level *level, uint64_t line, enum removal why);
bool remove_above(struct level *level, uint64_t line);
/* For the level above an exclusive one: asks for a line, and returns whether it comes dirty. */
bool swap_up(struct level *above, struct request request);
void exclusive_adopt(struct level *level, struct leaver evicted);

/* dinero.c */
void level_do_upkeep(struct level *level, const struct event *event);

/* Shared by level.c and inclusion.c. */
void level_send_down(struct level *level, struct request request);
void level_let_go(struct level *level, struct leaver leaving);
void level_count(struct level *level, struct request, const struct visit *visit);

#endif
