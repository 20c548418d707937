#include "family.h"

#include <inttypes.h>
#include <stdio.h>

#include "../models/reuse.h"
#include "../models/stacks.h"
#include "../models/stamps.h"

enum {
    SLICE = 2040,       /* records at a time, so that their touches stay in the first-level cache */
    DEEPEST_STACK = 64, /* above this, a single set is cheaper as a tree than as a stack */
};

enum model { BY_STAMPS, BY_STACKS_AFTER_STAMPS, BY_STACKS, BY_REUSE, BY_ITSELF };

struct member {
    size_t index;
    uint64_t sets, ways;
    enum model model;
    struct cache cache;
    uint64_t misses[TALLIES], evictions, writebacks, writethroughs;
};

struct family {
    struct member *members;
    size_t count;
    uint64_t smallest_line;
    struct toucher toucher;
    struct cache first_level[LL];
    uint64_t first_level_misses[TALLIES];
    struct stamps *stamps;
    struct stacks stacks, stacks_after_stamps;
    struct reuse reuse;
    record arriving[SLICE];
    touch touches[TOUCH_ROOM(SLICE)];
};

#define EACH_MEMBER(m, f) for (struct member *m = (f)->members; m < (f)->members + (f)->count; m++)

/* Only LRU that always allocates has stacks. Write-through would too, but stacks do not know
 * which lines are dirty, and whoever names a write policy wants its traffic counted. */
static bool has_stacks(void) {
    return plan.policy.replacement == LRU && !plan.policy.no_write_allocate &&
           !plan.policy.write_through;
}

static void choose_model(struct family *f, struct member *m) {
    if (!has_stacks()) {
        m->model = BY_ITSELF;
        cache_init(&m->cache, plan.points[m->index], plan.policy);
    } else if (f->stamps && m->sets <= STAMP_SETS && m->ways <= STAMP_WAYS) {
        m->model = BY_STAMPS;
    } else if (f->stamps && m->sets >= STAMP_SETS) {
        m->model = BY_STACKS_AFTER_STAMPS;
        stacks_want(&f->stacks_after_stamps, m->sets, m->ways);
    } else if (m->sets == 1 && m->ways > DEEPEST_STACK) {
        m->model = BY_REUSE;
        f->reuse.farthest = MAX(f->reuse.farthest, m->ways);
    } else {
        m->model = BY_STACKS;
        stacks_want(&f->stacks, m->sets, m->ways);
    }
}

struct family *family_new(uint64_t line) {
    struct family *f;
    ZEROED(f, 0);
    f->smallest_line = line;
    for (enum cache_level level = I1; level < CACHE_LEVELS; level++)
        if (level != plan.studied)
            f->smallest_line = MIN(f->smallest_line, plan.machine[level].line);
    f->toucher.line_shift = __builtin_ctzll(line);
    f->toucher.smallest_line = f->smallest_line;
    if (plan.studied == LL)
        for (enum cache_level level = I1; level < LL; level++)
            cache_init(&f->first_level[level], plan.machine[level], (struct policy){0});

    size_t small = 0;
    for (size_t i = 0; i < plan.point_count; i++) {
        struct geometry shape = plan.points[i];
        if (shape.line != line)
            continue;
        PUSH(f->members, f->count,
             (struct member){.index = i, .sets = set_count(shape), .ways = shape.ways});
        small += set_count(shape) <= STAMP_SETS && shape.ways <= STAMP_WAYS;
    }
    if (has_stacks() && small > 0 && plan.studied != LL)
        f->stamps = stamps_new();
    EACH_MEMBER(m, f) {
        choose_model(f, m);
    }
    return f;
}

/* I1 sees the fetches, and LL sees what misses in the first level. */
static size_t select_arriving(struct family *f, const record *records, size_t count) {
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        record access = cut_to_line(records[i], f->smallest_line);
        enum record_kind kind = RECORD_KIND(access);
        bool arrives = kind == FETCH;
        if (plan.studied == LL && kind <= FETCH) {
            arrives = cache_access(&f->first_level[kind == FETCH ? I1 : D1], access).missed;
            f->first_level_misses[tally_of(access)] += arrives;
        }
        f->arriving[kept] = access;
        kept += arrives;
    }
    return kept;
}

static void run_reuse(struct family *f, size_t count) {
    uint64_t farthest = 0;
    for (const touch *t = f->touches; t < f->touches + count; t++) {
        uint64_t distance = reuse_distance(&f->reuse, *t >> LINE_SHIFT);
        reuse_touch(&f->reuse, *t >> LINE_SHIFT);
        farthest = MAX(farthest, distance);
        if (*t & CONTINUED)
            continue;
        if (farthest > DEEPEST_STACK)
            EACH_MEMBER(m, f) {
                m->misses[*t & TALLY_MASK] += m->model == BY_REUSE && farthest >= m->ways;
            }
        farthest = 0;
    }
}

static void run_each_by_itself(struct family *f, const record *records, size_t count) {
    EACH_MEMBER(m, f) {
        for (const record *r = records; r < records + count; r++) {
            struct outcome outcome = cache_access(&m->cache, cut_to_line(*r, f->smallest_line));
            if (*r & UNCOUNTED)
                continue;
            m->misses[tally_of(*r)] += outcome.missed;
            m->evictions += outcome.evictions;
            m->writebacks += outcome.writebacks;
            m->writethroughs += outcome.written_through;
        }
    }
}

void family_run(struct family *f, const record *records, size_t total) {
    for (size_t done = 0; done < total; done += SLICE) {
        const record *slice = records + done;
        size_t count = MIN(total - done, SLICE);
        if (plan.studied != D1) {
            count = select_arriving(f, slice, count);
            slice = f->arriving;
        }
        if (!has_stacks()) {
            run_each_by_itself(f, slice, count);
            continue;
        }
        count = to_touches(&f->toucher, slice, count, f->touches);
        stacks_run(&f->stacks, f->touches, count);
        if (f->reuse.farthest)
            run_reuse(f, count);
        if (f->stamps)
            stacks_run(&f->stacks_after_stamps, f->touches,
                       stamps_run(f->stamps, f->touches, count));
    }
}

static uint64_t modelled_misses(const struct family *f, const struct member *m, enum tally tally) {
    switch (m->model) {
    case BY_STAMPS:
        return stamps_misses(f->stamps, m->sets, m->ways, tally);
    case BY_STACKS_AFTER_STAMPS:
        return stacks_misses(&f->stacks_after_stamps, m->sets, m->ways, tally);
    case BY_STACKS:
        return stacks_misses(&f->stacks, m->sets, m->ways, tally);
    default:
        return m->misses[tally];
    }
}

static uint64_t misses(const struct family *f, const struct member *m, enum tally tally) {
    return modelled_misses(f, m, tally) + dropped_misses(&f->toucher, m->sets, m->ways, tally);
}

static void print_count(const char *event, uint64_t count) {
    printf(", \"%s\": %" PRIu64, event, count);
}

void family_print(const struct family *f, size_t index) {
    static const char *const first_level[] = {"D1mr", "D1mw", "I1mr"};
    static const char *const last_level[] = {"DLmr", "DLmw", "ILmr"};
    const struct member *m = f->members;
    while (m->index != index)
        m++;
    for (enum tally tally = TALLY_READ; tally < TALLY_NONE; tally++) {
        if (plan.studied == LL) {
            print_count(first_level[tally], f->first_level_misses[tally]);
            print_count(last_level[tally], misses(f, m, tally));
        } else if ((plan.studied == I1) == (tally == TALLY_FETCH)) {
            print_count(first_level[tally], misses(f, m, tally));
        }
    }
    if (m->model == BY_ITSELF) {
        print_count("evictions", m->evictions);
        print_count("writebacks", m->writebacks);
        print_count("writethroughs", m->writethroughs);
    }
}
