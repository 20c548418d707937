/* steps:first=N,count=N,levels=N records a window of the counted data accesses one by one, with all
 * that they change in that many levels of cache. With no levels, the steps are conditional
 * branches, and the predictor is followed. The first access is number 1.
 *
 * What comes before the window is simulated as ever, so the window starts warm. */
#include <stdio.h>

#include "follower.h"

struct steps {
    const struct program *program;
    const struct ledger *ledger;
    struct follower follower;
    struct window window;
    bool of_branches;
    bool lags; /* behind the source, as several cores do, so that a call may have ended since */
    uint64_t to_skip, most;
    struct rows rows;
    struct names tallies; /* what a step counted, as "D1.read_misses=1 D1.cold=1 " */
};

static void *start(const struct description *d, struct machine *machine, struct program *program) {
    NEW(struct steps, s);
    unsigned levels = number_of(d, "levels");
    *s = (struct steps){
        .program = program,
        .ledger = &machine->ledger,
        .follower = levels ? follow_caches(&s->window, machine, levels)
                           : follow_predictor(&s->window, machine),
        .of_branches = levels == 0,
        .lags = machine->core_count,
        .to_skip = number_of(d, "first") - 1,
        .most = number_of(d, "count"),
    };
    return s;
}

static bool is_step(const struct steps *s, const struct event *e) {
    return e->counted && !e->unseen && (s->of_branches ? e->kind == BRANCH : is_data(e));
}

static void before_event(void *state, const struct event *e) {
    struct steps *s = state;
    struct follower *f = &s->follower;
    if (s->rows.count == s->most)
        return;
    if (s->rows.count == 0) {
        if (!is_step(s, e) || s->to_skip-- > 0)
            return;
        f->open(f->state);
        s->window.is_open = true;
    }
    s->window.step = is_step(s, e) ? s->rows.count + 1 : 0;
    if (s->window.step)
        f->note_changes(f->state, false);
    if (f->before)
        f->before(f->state, e);
}

static uint32_t tally_number(struct steps *s, const struct event *e) {
    char *text;
    size_t size;
    FILE *file = present(open_memstream(&text, &size));
    fprintf(file, "%s=1 ", s->ledger->names.text[counter_of(e)]);
    EACH_ENTRY(entry, s->ledger) {
        fprintf(file, "%s=%u ", s->ledger->names.text[entry->counter], entry->amount);
    }
    fclose(file);
    uint32_t number = name_number(&s->tallies, text);
    free(text);
    return number;
}

/* The local array that the access is to. Its `high` is 0 if there is none, or it is not known. */
static struct live_local local_of(const struct steps *s, const struct event *e) {
    const struct locals *l = &s->program->regions.locals;
    struct live_local found = {0};
    if (!s->lags) {
        const struct live_local *live = local_at(l, e->address);
        return live && live->region == e->region ? *live : found;
    }
    for (const struct local *a = l->all; a && a < l->all + l->count; a++) {
        if (a->region != e->region || !a->first_place)
            continue;
        if (a->has_moved || found.high)
            return (struct live_local){0};
        found =
            (struct live_local){a->first_place, a->first_place + a->size, a - l->all, a->region};
    }
    return found;
}

struct parameter {
    uint64_t function, index, pointer;
};

/* The running function's only parameter that points into a heap block. If two do, the addresses
 * cannot say which one an access went through. */
static struct parameter parameter_of(const struct steps *s, struct object block) {
    const struct locals *l = &s->program->regions.locals;
    struct parameter found = {0};
    for (size_t i = 0; block.block && !s->lags && i < l->parameter_count; i++) {
        if (l->parameters[i] < block.low || l->parameters[i] >= block.high)
            continue;
        if (found.function)
            return (struct parameter){0};
        found = (struct parameter){l->function, i, l->parameters[i]};
    }
    return found;
}

static void after_event(void *state, const struct event *e) {
    struct steps *s = state;
    if (!s->window.is_open || !s->window.step)
        return;
    struct place place = place_of(s->program, e->site);
    struct object object = regions_object(&s->program->regions, e->region, e->address);
    struct live_local local = local_of(s, e);
    struct parameter through = parameter_of(s, object);
    if (local.high)
        object = (struct object){local.low, local.high, 0};
    ADD_ROW(&s->rows, s->of_branches ? e->instruction : e->address, e->size,
            s->of_branches ? e->taken : e->kind, e->core, tally_number(s, e), place.file,
            place.function, place.line, e->region, object.low, object.high, object.block,
            local.high ? local.number + 1 : 0, through.function, through.index, through.pointer,
            through.function ? e->instruction - s->program->regions.load_offset : 0);
    s->follower.note_changes(s->follower.state, true);
    s->window.is_open = s->rows.count < s->most;
}

static void rows_print(const char *name, const struct rows *rows) {
    table_print(name, &rows->table, rows->count, 0);
}

static void finish(void *state) {
    struct steps *s = state;
    rows_print("steps", &s->rows);
    json_texts("tallies", s->tallies.text, s->tallies.count);
    if (!s->rows.count)
        return;
    s->follower.finish(s->follower.state);
    rows_print("at_start", &s->window.at_start);
    rows_print("changes", &s->window.changes);
    rows_print(s->of_branches ? "lookups" : "visits", &s->window.uses);
}

KIND(analysis, steps, .start = start,
     .hooks = {ALL_EVENTS, after_event, before_event, .wants_entries = true}, .finish = finish,
     .wants_regions = true);
