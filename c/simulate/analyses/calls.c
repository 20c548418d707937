/* calls: who called whom, and what each call cost with all that it called in turn.
 *
 * Each thread has a copy of its call stack. A frame ends when the stack pointer rises above its
 * return address, so returns, exceptions and longjmp need no telling apart. Going to another
 * function without a call starts a tail frame, which ends with the one below it. Only a function's
 * outermost frame is charged, so that recursion counts once. */
#include <string.h>

#include "analysis.h"

enum { MOST_NODES = 1 << 16, NOBODY = UINT32_MAX };

struct call_frame {
    uint64_t stack_pointer;
    uint32_t function, node, arc, calling_site;
    bool is_tail, is_outermost;
};

struct thread {
    struct call_frame *frames;
    size_t depth, room;
    struct map outermost_nodes; /* by function; 0 if it is not on the stack */
    /* Row 0 is all that it has counted, row 1 that when its top frame last changed, and the others
     * that when each outermost frame began. */
    struct table counts;
    size_t used_rows;
    uint32_t last_site;
    bool is_calling;
    uint64_t callees_stack_pointer;
};

struct calls {
    struct program *program;
    const struct ledger *ledger;
    uint32_t linker_stubs; /* their name */
    struct thread *threads[MOST_THREADS + 1];
    unsigned running[MOST_CORES];
    struct map entry_points;

    /* An arc is the calls of one function from one place, and a node one path of calls. */
    struct arc {
        uint32_t caller, place, callee;
        uint64_t calls;
    } *arcs;
    struct node {
        uint32_t parent, function;
    } *nodes;
    size_t arc_count, node_count;
    struct map arc_numbers, node_numbers;
    struct table by_arc, by_node;
};

static void *start(const struct description *d, struct machine *machine, struct program *program) {
    NEW(struct calls, c);
    c->program = program, c->ledger = &machine->ledger;
    c->linker_stubs = name_number(&program->names, "(linker stubs)");
    PUSH(c->nodes, c->node_count, (struct node){0, 0});
    return c;
}

static struct thread *thread_numbered(struct calls *c, unsigned number) {
    if (c->threads[number])
        return c->threads[number];
    NEW(struct thread, t);
    t->counts.width = c->by_arc.width = c->by_node.width = c->ledger->names.count;
    table_reach(&t->counts, t->used_rows = 2);
    table_reach(&c->by_node, 1);
    return c->threads[number] = t;
}

static void add_since(uint64_t *restrict sum, const struct thread *t, size_t row) {
    const uint64_t *now = table_row(&t->counts, 0), *then = table_row(&t->counts, row);
    for (size_t i = 0, width = t->counts.width; i < width; i++)
        sum[i] += now[i] - then[i];
}

static void remember_counts(struct thread *t, size_t row) {
    memcpy(table_row(&t->counts, row), table_row(&t->counts, 0),
           t->counts.width * sizeof(uint64_t));
}

static uint32_t top_node(const struct thread *t) {
    return t->depth ? t->frames[t->depth - 1].node : 0;
}

static void charge_top_node(struct calls *c, struct thread *t) {
    add_since(table_row(&c->by_node, top_node(t)), t, 1);
    remember_counts(t, 1);
}

static void pop(struct calls *c, struct thread *t) {
    charge_top_node(c, t);
    const struct call_frame *frame = &t->frames[--t->depth];
    if (frame->is_outermost) {
        add_since(table_row(&c->by_arc, frame->arc), t, --t->used_rows);
        *map_at(&t->outermost_nodes, frame->function) = 0;
    }
}

static uint32_t arc_to(struct calls *c, const struct thread *t, uint32_t callee) {
    uint32_t place = t->depth ? c->program->sites[t->last_site].place : 0;
    uint64_t *plus_one = map_at(&c->arc_numbers, (uint64_t)place << 32 | callee);
    if (*plus_one == 0) {
        PUSH(
            c->arcs, c->arc_count,
            (struct arc){t->depth ? c->program->places[place].function : NOBODY, place, callee, 0});
        table_reach(&c->by_arc, *plus_one = c->arc_count);
    }
    return *plus_one - 1;
}

/* When there are too many paths, a new one is charged to the path that it leaves. */
static uint32_t node_below(struct calls *c, uint32_t parent, uint32_t function) {
    uint64_t key = (uint64_t)parent << 32 | function, *known = map_find(&c->node_numbers, key);
    if (known || c->node_count == MOST_NODES)
        return known ? *known : parent;
    PUSH(c->nodes, c->node_count, (struct node){parent, function});
    table_reach(&c->by_node, c->node_count);
    return *map_add(&c->node_numbers, key) = c->node_count - 1;
}

static void push(struct calls *c, struct thread *t, const struct event *e, uint32_t function,
                 uint64_t stack_pointer) {
    charge_top_node(c, t);
    uint64_t *node_plus_one = map_at(&t->outermost_nodes, function);
    struct call_frame frame = {stack_pointer,
                               function,
                               .arc = arc_to(c, t, function),
                               .calling_site = t->last_site,
                               .is_tail = !t->is_calling,
                               .is_outermost = *node_plus_one == 0};
    if (frame.is_outermost) {
        *node_plus_one = node_below(c, top_node(t), function) + 1;
        table_reach(&t->counts, t->used_rows + 1);
        remember_counts(t, t->used_rows++);
        *map_at(&c->entry_points, function) = e->address;
    }
    frame.node = *node_plus_one - 1;
    c->arcs[frame.arc].calls += e->counted;
    if (t->depth == t->room)
        t->frames = present(realloc(t->frames, (t->room = 2 * t->room + 64) * sizeof frame));
    t->frames[t->depth++] = frame;
    t->is_calling = false;
}

/* Coming back into the middle of a function ends the tail frames above it: those of its cold part,
 * or of a signal's handler. */
static bool comes_back(struct calls *c, struct thread *t, const struct event *e,
                       uint32_t function) {
    size_t at = t->depth - 1;
    while (at > 0 && t->frames[at].is_tail && t->frames[at].function != function)
        at--;
    if (t->frames[at].function != function || e->address == *map_at(&c->entry_points, function))
        return false;
    while (t->depth > at + 1)
        pop(c, t);
    return true;
}

static void jump_to(struct calls *c, struct thread *t, const struct event *e, uint32_t function) {
    if (t->depth == 0)
        return push(c, t, e, function, UINT64_MAX);
    if (comes_back(c, t, e, function))
        return;
    struct call_frame top = t->frames[t->depth - 1];
    /* The loader stands in for a function only until it has found it. And functions that jump to
     * each other for ever must not fill the memory. */
    bool is_loader = strncmp(c->program->names.text[top.function], "_dl_runtime_resolve", 19) == 0;
    if (is_loader || (top.is_tail && !top.is_outermost))
        pop(c, t);
    if (is_loader)
        t->is_calling = !top.is_tail, t->last_site = top.calling_site;
    push(c, t, e, function, top.stack_pointer);
}

/* The fetch begins so many instructions of one function. */
static void take_fetch(struct calls *c, struct thread *t, const struct event *e,
                       unsigned instructions) {
    uint32_t function = function_of(c->program, e->site);
    if (function == c->linker_stubs)
        return;
    if (t->is_calling)
        push(c, t, e, function, t->callees_stack_pointer);
    else if (t->depth == 0 || function != t->frames[t->depth - 1].function)
        jump_to(c, t, e, function);
    t->last_site = e->site + instructions - 1;
}

/* A call's own return address takes the place of any that lay there. */
static void take_stack_pointer(struct calls *c, struct thread *t, uint64_t stack_pointer,
                               bool of_call) {
    while (t->depth && t->frames[t->depth - 1].stack_pointer < stack_pointer + of_call)
        pop(c, t);
    if (of_call)
        t->is_calling = true, t->callees_stack_pointer = stack_pointer;
}

static void end_thread(struct calls *c, struct thread *t) {
    while (t && t->depth)
        pop(c, t);
}

/* Returns the row of all that the thread has counted. */
static uint64_t *add_entries(struct calls *c, struct thread *t) {
    uint64_t *counts = table_row(&t->counts, 0);
    EACH_ENTRY(entry, c->ledger) {
        counts[entry->counter] += entry->amount;
    }
    return counts;
}

static void after_event(void *state, const struct event *e) {
    struct calls *c = state;
    if (e->kind == RUNS) {
        c->running[e->core] = e->address;
        if (e->instruction)
            end_thread(c, c->threads[e->address]);
    }
    struct thread *t = thread_numbered(c, c->running[e->core]);
    if (e->kind == FETCH)
        take_fetch(c, t, e, e->instructions);
    else if (e->kind == STACK_AFTER_CALL || e->kind == STACK_AFTER_JUMP)
        take_stack_pointer(c, t, e->address, e->kind == STACK_AFTER_CALL);
    count_event(add_entries(c, t), e);
}

static void after_body(void *state, const struct run *run) {
    struct calls *c = state;
    const struct block *b = run->block;
    struct thread *t = thread_numbered(c, c->running[0]);
    struct event first = b->events[0];
    first.counted = run->counted;
    take_fetch(c, t, &first, b->instructions);
    uint64_t *counts = add_entries(c, t);
    counts[FETCHES] += run->counted * b->instructions;
    counts[READS] += run->counted * (b->access_count - b->write_count);
    counts[WRITES] += run->counted * b->write_count;
}

/* Functions and files are numbers in the `names` of costs, whose counters these are too. */
static void finish(void *state) {
    struct calls *c = state;
    for (unsigned number = 0; number <= MOST_THREADS; number++)
        end_thread(c, c->threads[number]);
    json_open("arcs", '[');
    for (const struct arc *a = c->arcs; a && a < c->arcs + c->arc_count; a++) {
        struct place place = c->program->places[a->place];
        JSON_ROW(a->caller != NOBODY, place.function, place.file, place.line, a->callee, a->calls);
    }
    json_close(']');
    table_print("by_arc", &c->by_arc, c->arc_count, FETCHES);
    json_open("nodes", '[');
    for (size_t i = 0; i < c->by_node.rows && i < c->node_count; i++)
        JSON_ROW(c->nodes[i].parent, c->nodes[i].function);
    json_close(']');
    table_print("by_node", &c->by_node, MIN(c->by_node.rows, c->node_count), FETCHES);
}

KIND(analysis, calls, .start = start,
     .hooks = {ALL_EVENTS, after_event, .after_body = after_body, .wants_entries = true},
     .finish = finish);
