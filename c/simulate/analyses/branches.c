/* branches: counts for each conditional branch and indirect jump, by its address, over the whole
 * run. The costliest are then put through the plan's trials (branch_trials.h) on a sample. */
#include "analysis.h"
#include "branch_trials.h"

enum { MOST_FOLLOWED = 1 << 17 };

/* A streak is a branch going one way until it goes the other. */
struct streaks {
    uint64_t length;               /* of the one that is going on */
    uint64_t last[2], step[2];     /* by direction: the last one's length, and how that had grown */
    uint64_t repeated[2];          /* the latest length that came twice running */
    uint64_t ended, alike, steady; /* how many; as long as the last; grown as the last had */
    bool taken;
};

/* One branch on one core. */
struct followed {
    uint64_t address, executions, mispredicts, taken;
    uint32_t site;
    uint8_t core;
    bool is_jump;
    struct streaks streaks;
};

struct branches {
    const struct program *program;
    struct plan plan;
    struct followed *followed;
    size_t count;
    struct map index_plus_one;
    bool forgot_some;
    struct branch_sample sample;
};

/* A map takes any key but the largest. */
static uint64_t key_of(uint64_t address, uint64_t core) {
    return (address ^ core << 55) & INT64_MAX;
}

static int costliest_first(const void *one, const void *other) {
    const struct followed *a = one, *b = other;
    if (a->mispredicts != b->mispredicts)
        return a->mispredicts < b->mispredicts ? 1 : -1;
    if (a->address != b->address)
        return a->address > b->address ? 1 : -1;
    return a->core - b->core;
}

static void forget_the_cheaper_half(struct branches *b) {
    qsort(b->followed, b->count, sizeof *b->followed, costliest_first);
    b->count /= 2;
    b->forgot_some = true;
    map_clear(&b->index_plus_one);
    for (size_t i = 0; i < b->count; i++)
        *map_at(&b->index_plus_one, key_of(b->followed[i].address, b->followed[i].core)) = i + 1;
}

static struct followed *follow(struct branches *b, const struct execution *x, uint32_t site) {
    const uint64_t *known = map_find(&b->index_plus_one, key_of(x->address, x->core));
    if (known)
        return &b->followed[*known - 1];
    if (b->count == MOST_FOLLOWED)
        forget_the_cheaper_half(b);
    b->followed[b->count++] = (struct followed){
        .address = x->address, .site = site, .core = x->core, .is_jump = x->is_jump};
    *map_at(&b->index_plus_one, key_of(x->address, x->core)) = b->count;
    return &b->followed[b->count - 1];
}

static void end_streak(struct streaks *s) {
    uint64_t step = s->length - s->last[s->taken];
    s->ended++;
    s->alike += step == 0;
    s->steady += step == s->step[s->taken];
    if (step == 0)
        s->repeated[s->taken] = s->length;
    s->last[s->taken] = s->length;
    s->step[s->taken] = step;
    s->length = 0;
}

static void count(struct followed *f, bool taken, bool mispredicted) {
    if (taken != f->streaks.taken && f->executions)
        end_streak(&f->streaks);
    f->streaks.taken = taken;
    f->streaks.length++;
    f->executions++;
    f->mispredicts += mispredicted;
    f->taken += taken;
}

static struct leaders leaders_now(const struct branches *b) {
    struct leaders leaders = {0};
    for (size_t i = 0; i < b->count; i++)
        leaders_offer(&leaders, b->followed[i].address, b->followed[i].mispredicts);
    return leaders;
}

static void take_guesses(void *state, const void *records, size_t guesses) {
    struct branches *b = state;
    for (const struct guess *guess = records, *end = guess + guesses; guess < end; guess++) {
        const struct execution *x = &guess->execution;
        if (x->counted)
            count(follow(b, x, guess->site), x->is_jump || x->outcome, x->mispredicted);
        if (sample_add(&b->sample, *x))
            sample_close_stretch(&b->sample, leaders_now(b));
    }
}

static void *start(const struct description *d, struct machine *machine, struct program *program) {
    NEW(struct branches, b);
    b->program = program;
    /* The trials are the words that follow this one. */
    b->plan = (struct plan){(struct description *)d + 1, number_of(d, "trials")};
    ZEROED(b->followed, MOST_FOLLOWED);
    sample_init(&b->sample);
    machine_watch_guesses(machine, take_guesses, b);
    return b;
}

/* Adds each branch's counts to those of the core where it cost most, whose streaks stand for all.
 */
static void merge_cores(struct branches *b) {
    qsort(b->followed, b->count, sizeof *b->followed, costliest_first);
    map_clear(&b->index_plus_one);
    size_t kept = 0;
    for (size_t i = 0; i < b->count; i++) {
        struct followed each = b->followed[i];
        uint64_t *known = map_at(&b->index_plus_one, key_of(each.address, 0));
        if (*known == 0) {
            b->followed[kept++] = each;
            *known = kept;
            continue;
        }
        struct followed *first = &b->followed[*known - 1];
        first->executions += each.executions;
        first->mispredicts += each.mispredicts;
        first->taken += each.taken;
    }
    b->count = kept;
    qsort(b->followed, b->count, sizeof *b->followed, costliest_first);
}

static void print_counts(const struct program *p, const struct followed *f) {
    struct place place = place_of(p, f->site);
    const struct streaks *s = &f->streaks;
    json_number("address", f->address);
    json_number("core", f->core);
    json_number("is_jump", f->is_jump);
    json_text("file", p->names.text[place.file]);
    json_text("function", p->names.text[place.function]);
    json_number("line", place.line);
    json_number("executions", f->executions);
    json_number("mispredicts", f->mispredicts);
    json_number("taken", f->taken);
    json_numbers("streaks",
                 (uint64_t[]){s->ended, s->alike, s->steady, s->repeated[1], s->repeated[0]}, 5);
}

/* The trials run side by side, each as a reader of one record. */
static void print_trials(struct branches *b, const struct suspect *suspects, size_t count) {
    struct relay *relay = relay_new(1, 1);
    struct trial *trials;
    ZEROED(trials, b->plan.count);
    for (size_t i = 0; i < b->plan.count; i++) {
        trials[i] = (struct trial){&b->plan.descriptions[i], &b->sample, .count = count};
        memcpy(trials[i].suspects, suspects, count * sizeof *suspects);
        relay_add_reader(relay, trial_run, &trials[i]);
    }
    relay->count = 1;
    relay_send(relay);
    relay_drain(relay);
    json_open("trials", '[');
    for (const struct trial *trial = trials; trial < trials + b->plan.count; trial++) {
        json_open(NULL, '[');
        for (size_t i = 0; i < count; i++) {
            struct score score = trial->suspects[i].score;
            if (trial_suits(trial->description, &suspects[i]))
                JSON_ROW(i, score.all, score.late, score.early);
        }
        json_close(']');
    }
    json_close(']');
}

static void finish(void *state) {
    struct branches *b = state;
    merge_cores(b);
    sample_finish(&b->sample, leaders_now(b));
    uint64_t sampled = 0;
    for (size_t i = 0; i < b->sample.kept_count; i++)
        sampled += b->sample.kept[i].count;
    json_number("seen", b->sample.seen);
    json_number("sampled", sampled);
    json_number("different", b->count);
    json_number("forgot_some", b->forgot_some);
    struct suspect suspects[MOST_SUSPECTS];
    size_t count = 0;
    json_open("costliest", '[');
    for (; count < MIN(b->count, MOST_SUSPECTS) && b->followed[count].mispredicts; count++) {
        const struct followed *f = &b->followed[count];
        suspects[count] =
            (struct suspect){.address = f->address, .core = f->core, .is_jump = f->is_jump};
        json_open(NULL, '{');
        print_counts(b->program, f);
        describe_suspect(&suspects[count], &b->sample);
        json_close('}');
    }
    json_close(']');
    print_trials(b, suspects, count);
}

KIND(analysis, branches, .start = start, .finish = finish);
