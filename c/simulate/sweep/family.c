#include "family.h"

#include <stdio.h>

#include "holders.h"
#include "queues.h"
#include "repeats.h"
#include "simulate/engine/machine.h"
#include "stacks.h"
#include "stamps.h"
#include "support/json.h"
#include "support/reuse.h"

enum {
    SLICE = 8192, /* records at a time: enough for repeats to show, few enough to stay cached */
    DEEPEST_STACK = 64, /* above this, a single set is cheaper as a tree than as a stack */
};

enum model { BY_STAMPS, BY_STACKS_AFTER_STAMPS, BY_STACKS, BY_REUSE, BY_QUEUES, BY_HOLDERS };

struct member {
    struct geometry shape;
    uint64_t sets;
    enum model model;
    size_t number; /* among the queues or the holders */
    uint64_t reuse_misses[TALLIES];
};

struct family {
    const struct description *level;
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

    /* Only for a lower level. */
    struct machine *above;
    uint64_t arrivals[TALLIES];
    record arriving[SLICE];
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
        m->model = BY_QUEUES;
        m->number = queues_add(f->queues, m->shape);
    } else if (f->holders) {
        m->model = BY_HOLDERS;
        m->number = holders_add(f->holders, m->shape);
    } else if (f->stamps && fits_stamps(m)) {
        m->model = BY_STAMPS;
    } else if (m->sets == 1 && m->shape.ways > DEEPEST_STACK) {
        m->model = BY_REUSE;
        f->reuse.farthest = MAX(f->reuse.farthest, m->shape.ways);
    } else if (f->stamps && m->sets >= STAMP_SETS) {
        m->model = BY_STACKS_AFTER_STAMPS;
        stacks_want(&f->stacks_after_stamps, m->sets, m->shape.ways);
    } else {
        m->model = BY_STACKS;
        stacks_want(&f->stacks, m->sets, m->shape.ways);
    }
}

static void run_arriving(struct family *f) {
    family_run(f, f->arriving, f->arriving_count);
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

struct family *family_new(struct plan plan, const struct description *point,
                          struct futures *futures) {
    NEW(struct family, f);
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
        if (are_one_family(d, point)) {
            PUSH(f->members, f->count, m);
            any_fits_stamps |= fits_stamps(&m);
        }
    }
    if (is_usual_with(f->level, "fifo"))
        f->queues = queues_new(line, f->toucher.smallest_line);
    if (!is_usual_with(f->level, "lru"))
        f->holders = holders_new(f->level, line, f->toucher.smallest_line);
    else if (any_fits_stamps && !f->above)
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

static void run_reuse(struct family *f, const touch *touches, size_t count, unsigned rounds) {
    uint64_t farthest = 0;
    for (const touch *t = touches; t < touches + count; t++) {
        uint64_t distance = reuse_use(&f->reuse, *t >> LINE_SHIFT);
        farthest = MAX(farthest, distance);
        if (*t & CONTINUED)
            continue;
        if (farthest > DEEPEST_STACK)
            EACH_MEMBER(m, f) {
                m->reuse_misses[*t & TALLY_MASK] += farthest >= m->shape.ways ? rounds : 0;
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

void family_run(struct family *f, const record *records, size_t total) {
    for (size_t done = 0; done < total; done += SLICE) {
        size_t count = MIN(total - done, SLICE);
        if (f->queues)
            queues_run(f->queues, records + done, count);
        if (f->holders) {
            holders_run(f->holders, records + done, count);
            continue;
        }
        count = to_touches(&f->toucher, records + done, count, f->touches);
        for (touch *t = f->touches; t < f->touches + count;) {
            struct repeat repeat = find_repeat(&f->finder, t, f->touches + count - t);
            run_models(f, t, repeat.lead, 1);
            run_models(f, t + repeat.lead, repeat.length, repeat.rounds);
            t += repeat.lead + repeat.length * repeat.rounds;
        }
    }
}

void family_run_events(struct family *f, const struct event *events, size_t count) {
    machine_take_events(f->above, events, count);
    run_arriving(f);
}

static struct cache_counts counts_of(const struct family *f, const struct member *m) {
    return m->model == BY_QUEUES ? queues_counts(f->queues, m->number)
                                 : holders_counts(f->holders, m->number);
}

static uint64_t modelled_misses(const struct family *f, const struct member *m, enum tally tally) {
    switch (m->model) {
    case BY_STAMPS:
        return stamps_misses(f->stamps, m->sets, m->shape.ways, tally);
    case BY_STACKS_AFTER_STAMPS:
        return stacks_misses(&f->stacks_after_stamps, m->sets, m->shape.ways, tally);
    case BY_STACKS:
        return stacks_misses(&f->stacks, m->sets, m->shape.ways, tally);
    case BY_REUSE:
        return m->reuse_misses[tally];
    default:
        return counts_of(f, m).misses[tally];
    }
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
                        modelled_misses(f, m, tally) +
                            dropped_misses(&f->toucher, m->sets, m->shape.ways, tally));
    if (f->holders) {
        struct cache_counts counts = counts_of(f, m);
        print_count(f, "evictions", counts.evictions);
        print_count(f, "writebacks", counts.writebacks);
        print_count(f, "writethroughs", counts.writethroughs);
    }
    if (f->above && number_of(f->level, "traffic") >= 2) {
        print_count(f, "fetches", f->arrivals[TALLY_FETCH]);
        print_count(f, "data_accesses", f->arrivals[TALLY_READ] + f->arrivals[TALLY_WRITE]);
    }
    for (counter each = JUMPS + 1; f->above && each < f->above->ledger.names.count; each++)
        json_number(f->above->ledger.names.text[each],
                    ledger_row(&f->above->ledger, 0, true)[each]);
}
