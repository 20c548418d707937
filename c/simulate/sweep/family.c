#include "family.h"

#include <stdio.h>

#include "layout.h"
#include "models.h"
#include "simulate/engine/machine.h"
#include "support/json.h"
#include "support/reuse.h"

enum {
    SLICE = 8192, /* records at a time: enough for repeats to show, few enough to stay cached */
    DEEPEST_STACK = 64, /* above this, a single set is cheaper as a tree than as a stack */
};

struct member {
    struct geometry shape;
    uint64_t sets;
    /* Stamps and stacks are asked for their misses at the end. The other models keep `counts`. */
    const struct stamps *stamps;
    struct stacks *stacks;
    struct cache_counts counts;
};

struct family {
    const struct description *level, *first_point;
    struct layout layout;
    struct member *members;
    size_t count, printed;
    struct toucher toucher;
    struct repeat_finder finder;
    struct stamps *stamps;
    struct stacks stacks, stacks_after_stamps;
    struct reuse reuse;
    struct queues *queues;
    struct holders *holders;
    touch touches[TOUCH_ROOM(SLICE)];
    record arriving[SLICE]; /* if they cannot be taken as they are given */

    /* Only for a lower level. */
    struct machine *above;
    uint64_t arrivals[TALLIES];
    size_t arriving_count;
};

#define EACH_MEMBER(m, f) for (struct member *m = (f)->members; m < (f)->members + (f)->count; m++)

/* Only LRU that always allocates has stacks. Write-through would too, but stacks do not know
 * which lines are dirty, and whoever names a write policy wants its traffic counted. */
static bool is_usual_with(const struct description *level, const char *replacement) {
    return says(level, "replacement", replacement) && !number_of(level, "no_write_allocate") &&
           !number_of(level, "write_through");
}

static bool fits_stamps(const struct member *m) {
    return m->sets <= STAMP_SETS && m->shape.ways <= STAMP_WAYS;
}

static void choose_model(struct family *f, struct member *m) {
    if (f->queues && m->shape.ways <= QUEUE_WAYS && m->sets * m->shape.ways <= QUEUE_LINES) {
        queues_add(f->queues, m->shape, &m->counts);
    } else if (f->holders) {
        holders_add(f->holders, m->shape, &m->counts);
    } else if (f->stamps && fits_stamps(m)) {
        m->stamps = f->stamps;
    } else if (m->sets == 1 && m->shape.ways > DEEPEST_STACK) {
        f->reuse.farthest = MAX(f->reuse.farthest, m->shape.ways);
    } else {
        m->stacks = f->stamps && m->sets >= STAMP_SETS ? &f->stacks_after_stamps : &f->stacks;
        stacks_want(m->stacks, m->sets, m->shape.ways);
    }
}

static void run_reuse(struct family *f, const touch *touches, size_t count, unsigned rounds) {
    uint64_t farthest = 0;
    for (const touch *t = touches; t < touches + count; t++) {
        uint64_t distance = reuse_use(&f->reuse, *t >> LINE_SHIFT);
        farthest = MAX(farthest, distance);
        if (*t & CONTINUED)
            continue;
        if (farthest > DEEPEST_STACK)
            EACH_MEMBER(m, f) {
                m->counts.misses[*t & TALLY_MASK] += farthest >= m->shape.ways ? rounds : 0;
            }
        farthest = 0;
    }
}

/* The touches are made once, and their misses counted `rounds` times. */
static void run_models(struct family *f, touch *touches, size_t count, unsigned rounds) {
    stacks_run(&f->stacks, touches, count, rounds);
    if (f->reuse.farthest)
        run_reuse(f, touches, count, rounds);
    if (f->stamps)
        stacks_run(&f->stacks_after_stamps, touches, stamps_run(f->stamps, touches, count, rounds),
                   rounds);
}

static void run_slice(struct family *f, const record *records, size_t count) {
    if (f->queues)
        queues_run(f->queues, records, count);
    if (f->holders)
        return holders_run(f->holders, records, count);
    count = to_touches(&f->toucher, records, count, f->touches);
    for (touch *t = f->touches; t < f->touches + count;) {
        struct repeat repeat = find_repeat(&f->finder, t, f->touches + count - t);
        run_models(f, t, repeat.lead, 1);
        run_models(f, t + repeat.lead, repeat.length, repeat.rounds);
        t += repeat.lead + repeat.length * repeat.rounds;
    }
}

static void run_arriving(struct family *f) {
    run_slice(f, f->arriving, f->arriving_count);
    f->arriving_count = 0;
}

/* Passed writes and prefetches change the caches too, but their misses are not counted. */
static bool arrive(void *family, struct level *from, struct request r) {
    struct family *f = family;
    enum access_kind kind = r.origin == BY_FETCH   ? FETCH
                            : r.origin == BY_WRITE ? WRITE
                            : r.writes             ? MODIFY
                                                   : READ;
    bool counted = is_demand(r) && from->ledger->event->counted;
    record access =
        RECORD(kind, MIN(r.size, LARGEST_ACCESS), r.address) | (counted ? 0 : UNCOUNTED);
    f->arrivals[tally_of(access)]++;
    f->arriving[f->arriving_count++] = access;
    if (f->arriving_count == SLICE)
        run_arriving(f);
    return true;
}

static void make_levels_above(struct family *f, struct plan plan, uint64_t line,
                              struct futures *futures) {
    struct change change = {text_of(f->level, "name"), {.line = line}, .ends_above = true};
    f->above = machine_new(plan, change, futures);
    for (size_t i = 0; i < f->above->level_count; i++) {
        struct level *level = f->above->levels[i];
        level->is_plain &= level->next != NULL;
        if (!level->next)
            level->intercept = arrive, level->interceptor = f, level->line_below = line;
    }
}

bool family_has(const struct family *f, const struct description *point) {
    return number_of(point, "line") == number_of(f->first_point, "line") &&
           number_of(point, "layout") == number_of(f->first_point, "layout");
}

struct family *family_new(struct plan plan, const struct description *point,
                          struct futures *futures) {
    NEW(struct family, f);
    f->first_point = point;
    f->layout = layout_of(plan, point);
    uint64_t line = number_of(point, "line");
    f->toucher.line_shift = __builtin_ctzll(line);
    f->toucher.smallest_line = line;
    PLAN_EACH(d, plan, "cache") {
        if (says(d, "name", text_of(plan_next(plan, "sweep", NULL), "level")))
            f->level = d;
        else
            f->toucher.smallest_line = MIN(f->toucher.smallest_line, number_of(d, "line"));
    }
    if (!says(f->level, "name", "I1") && !says(f->level, "name", "D1"))
        make_levels_above(f, plan, line, futures);

    bool any_fits_stamps = false;
    PLAN_EACH(d, plan, "point") {
        struct member m = {.shape = geometry_of(d), .sets = set_count(geometry_of(d))};
        if (family_has(f, d)) {
            PUSH(f->members, f->count, m);
            any_fits_stamps |= fits_stamps(&m);
        }
    }
    if (is_usual_with(f->level, "fifo"))
        f->queues = queues_new(line, f->toucher.smallest_line);
    if (!is_usual_with(f->level, "lru"))
        f->holders = holders_new(f->level, line, f->toucher.smallest_line);
    else if (any_fits_stamps && !f->above && f->count > 1) /* one cache is cheaper as stacks */
        f->stamps = stamps_new();
    EACH_MEMBER(m, f) {
        choose_model(f, m);
    }
    return f;
}

uint64_t family_fetch_line(const struct family *f) {
    if (f->above)
        return machine_fetch_line(f->above);
    const struct replacement *policy = FIND_KIND(replacement, text_of(f->level, "replacement"));
    bool may_fold = says(f->level, "name", "D1") || policy->ignores_repeats;
    return may_fold ? 1ull << f->toucher.line_shift : 0;
}

void family_take(void *family, const void *batch, size_t count) {
    struct family *f = family;
    if (f->above) {
        machine_take_events(f->above, batch, count);
        return run_arriving(f);
    }
    for (size_t done = 0; done < count; done += SLICE) {
        const record *records = (const record *)batch + done;
        size_t length = MIN(count - done, SLICE);
        for (size_t i = 0; f->layout.count && i < length; i++) {
            uint64_t address = RECORD_ADDRESS(records[i]);
            f->arriving[i] = records[i] - address + new_address(&f->layout, address);
        }
        run_slice(f, f->layout.count ? f->arriving : records, length);
    }
}

static uint64_t modelled_misses(const struct member *m, enum tally tally) {
    if (m->stamps)
        return stamps_misses(m->stamps, m->sets, m->shape.ways, tally);
    if (m->stacks)
        return stacks_misses(m->stacks, m->sets, m->shape.ways, tally);
    return m->counts.misses[tally];
}

static void print_count(const struct family *f, const char *name, uint64_t count) {
    char whole[64];
    snprintf(whole, sizeof whole, "%s.%s", text_of(f->level, "name"), name);
    json_number(whole, count);
}

void family_print_next(struct family *f) {
    static const char *const names[] = {"read_misses", "write_misses", "fetch_misses"};
    const struct member *m = &f->members[f->printed++];
    for (enum tally tally = TALLY_READ; tally < TALLY_NONE; tally++)
        if (f->above || says(f->level, "name", "I1") == (tally == TALLY_FETCH))
            print_count(f, names[tally],
                        modelled_misses(m, tally) +
                            dropped_misses(&f->toucher, m->sets, m->shape.ways, tally));
    if (f->holders) {
        print_count(f, "evictions", m->counts.evictions);
        print_count(f, "writebacks", m->counts.writebacks);
        print_count(f, "writethroughs", m->counts.writethroughs);
    }
    if (f->above && number_of(f->level, "traffic") >= 2) {
        print_count(f, "fetches", f->arrivals[TALLY_FETCH]);
        print_count(f, "data_accesses", f->arrivals[TALLY_READ] + f->arrivals[TALLY_WRITE]);
    }
    for (counter column = JUMPS + 1; f->above && column < f->above->ledger.names.count; column++)
        json_number(f->above->ledger.names.text[column],
                    ledger_row(&f->above->ledger, 0, true)[column]);
}
