#include "branch_unit.h"

#include <stdio.h>
#include <string.h>

enum { AT_A_TIME = 1024, FIRM_AFTER = 3 };

/* The conditional branches among some events. */
struct branches {
    struct branch each[AT_A_TIME];
    const struct event *events[AT_A_TIME];
    uint16_t repeats[AT_A_TIME]; /* how many just before were the same */
    size_t count;
};

struct predictor_in_use predictor_new(const struct description *d) {
    struct predictor_in_use p = {.kind = FIND_KIND(predictor, text_of(d, "kind"))};
    unsigned numbers[] = {number_of(d, "n0"), number_of(d, "n1"), number_of(d, "n2")};
    if (!p.kind)
        errx(1, "there is no predictor %s", text_of(d, "kind"));
    p.state = p.kind->make(numbers, &p.bits);
    p.most_repeats =
        p.kind->history_length ? p.kind->history_length(numbers) + FIRM_AFTER : AT_A_TIME;
    return p;
}

static void add_targets(struct branch_unit *u, const struct description *d) {
    uint64_t entries = number_of(d, "entries");
    if (entries) {
        ZEROED(u->buffer, 1);
        ZEROED(u->targets, entries);
        cache_init(u->buffer, (struct geometry){entries, number_of(d, "ways"), 1}, "lru", 0);
        u->counters.lookups = ledger_counter(u->ledger, NULL, "btb_lookups");
        u->counters.buffer_misses = ledger_counter(u->ledger, NULL, "btb_misses");
    }
    if ((u->stack_size = number_of(d, "stack"))) {
        ZEROED(u->stack, u->stack_size);
        u->counters.returns = ledger_counter(u->ledger, NULL, "returns");
        u->counters.return_mispredicts = ledger_counter(u->ledger, NULL, "return_mispredicts");
    }
}

static int neediest_first(const void *one, const void *other) {
    const struct predictor_in_use *a = one, *b = other;
    return (int)b->most_repeats - (int)a->most_repeats;
}

struct branch_unit *branch_unit_new(struct plan plan, struct ledger *ledger) {
    if (!plan_next(plan, "predictor", NULL))
        return NULL;
    NEW(struct branch_unit, u);
    u->ledger = ledger;
    PLAN_EACH(d, plan, "predictor") {
        char number[24];
        snprintf(number, sizeof number, "%zu", u->predictor_count);
        struct predictor_in_use p = predictor_new(d);
        p.mispredicts = ledger_counter(ledger, u->predictor_count ? number : NULL, "Bcm");
        PUSH(u->predictors, u->predictor_count, p);
    }
    ZEROED(u->by_need, u->predictor_count);
    memcpy(u->by_need, u->predictors, u->predictor_count * sizeof *u->by_need);
    qsort(u->by_need, u->predictor_count, sizeof *u->by_need, neediest_first);
    u->counters.jump_mispredicts = ledger_counter(ledger, NULL, "Bim");
    add_targets(u, plan_next(plan, "targets", NULL));
    return u;
}

static void guess_jump(struct branch_unit *u, const struct event *e) {
    uint64_t *last_target = &u->last_targets[e->instruction % TARGET_ENTRIES];
    if (*last_target != e->address)
        tally(u->ledger, u->counters.jump_mispredicts);
    *last_target = e->address;
}

static void look_up(struct branch_unit *u, const struct event *e) {
    struct use use = {.line = e->instruction};
    int32_t slot = cache_probe(u->buffer, use.line);
    tally(u->ledger, u->counters.lookups);
    if (slot == ABSENT || u->targets[slot] != e->address)
        tally(u->ledger, u->counters.buffer_misses);
    if (slot == ABSENT)
        slot = cache_fill(u->buffer, &use, &(struct leaver){0});
    else
        cache_hit(u->buffer, slot, &use);
    u->targets[slot] = e->address;
}

static void push(struct branch_unit *u, uint64_t address) {
    u->stack_top = (u->stack_top + 1) % u->stack_size;
    u->stack[u->stack_top] = address;
    u->stack_depth = MIN(u->stack_depth + 1, u->stack_size);
}

static void pop(struct branch_unit *u, uint64_t address) {
    tally(u->ledger, u->counters.returns);
    if (u->stack_depth == 0 || u->stack[u->stack_top] != address)
        tally(u->ledger, u->counters.return_mispredicts);
    if (u->stack_depth == 0)
        return;
    u->stack_depth--;
    u->stack_top = (u->stack_top + u->stack_size - 1) % u->stack_size;
}

/* An indirect call is a JUMP and then a CALL, and is looked up once. */
static void guess_target(struct branch_unit *u, const struct event *e) {
    bool is_call = e->kind == CALL || e->kind == INDIRECT_CALL;
    if (is_call && u->stack)
        push(u, e->instruction + e->size);
    if (e->kind == RETURN && u->stack)
        pop(u, e->address);
    else if (u->buffer && (e->kind == BRANCH ? e->taken
                                             : e->kind == JUMP || e->kind == GOTO ||
                                                   e->kind == CALL || e->kind == RETURN))
        look_up(u, e);
}

static void describe(struct branches *b) {
    struct branch last = {0};
    unsigned repeats = -1;
    for (size_t i = 0; i < b->count; i++) {
        const struct event *e = b->events[i];
        repeats = (e->instruction == last.address) & (e->taken == last.taken) ? repeats + 1 : 0;
        b->each[i] = last = (struct branch){e->instruction, e->address, e->taken};
        b->repeats[i] = repeats;
    }
}

static void drop_repeats(struct branches *b, unsigned most) {
    size_t kept = 0;
    for (size_t i = 0; i < b->count; i++) {
        b->each[kept] = b->each[i], b->events[kept] = b->events[i],
        b->repeats[kept] = b->repeats[i];
        kept += b->repeats[i] < most;
    }
    b->count = kept;
}

/* Dropping the long loops' later trips makes fifty predictors twice as fast on 2048-bit RSA. It is
 * not worth a pass for one predictor, or for a few trips. */
static void guess_outcomes(struct branch_unit *u, struct branches *b) {
    unsigned most_repeats = u->predictor_count > 1 ? AT_A_TIME : 0;
    uint32_t wrong[AT_A_TIME];
    for (struct predictor_in_use *p = u->by_need; p < u->by_need + u->predictor_count; p++) {
        if (p->most_repeats + 3 < most_repeats)
            drop_repeats(b, most_repeats = p->most_repeats);
        size_t mispredicts = p->kind->run(p->state, b->each, b->count, wrong);
        for (size_t i = 0; i < mispredicts; i++)
            u->ledger->event = b->events[wrong[i]], tally(u->ledger, p->mispredicts);
    }
}

static void run_some(struct branch_unit *u, const struct event *events, size_t count) {
    struct branches branches;
    size_t found = 0;
    for (const struct event *e = events; e < events + count; e++) {
        branches.events[found] = e;
        found += e->kind == BRANCH;
        if (e->kind == JUMP)
            u->ledger->event = e, guess_jump(u, e);
    }
    for (const struct event *e = events; (u->buffer || u->stack) && e < events + count; e++)
        u->ledger->event = e, guess_target(u, e);
    branches.count = found;
    describe(&branches);
    guess_outcomes(u, &branches);
}

void branch_unit_run(struct branch_unit *u, const struct event *events, size_t count) {
    for (size_t done = 0; done < count; done += AT_A_TIME)
        run_some(u, events + done, MIN(count - done, AT_A_TIME));
}
