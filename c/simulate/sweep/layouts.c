/* Tries other layouts of the data: a machine for each, which is given the data accesses with their
 * addresses moved as a change to the source would move them.
 *
 *   layout:low=N,high=N    the array that changes; it has rows, which may be structs
 *          row=N,new_row=N,shift=N
 *          hot=OFFSET.SIZE.NEW_START.NEW_ROW/..., and cold likewise
 *                          these bytes of each row go to an array of their own instead, which
 *                          starts NEW_START bytes after `low`, and has rows of NEW_ROW bytes
 *          limit=N,growth=N
 *                          what lies from `high` up to `limit` moves up this far
 */
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

#include "simulate/engine/machine.h"
#include "simulate/engine/simulation.h"
#include "support/json.h"

struct layout {
    uint64_t low, high, row, new_row, shift, limit, growth;
    struct field {
        uint64_t offset, size, new_start, new_row;
    } *fields;
    size_t field_count;
    struct machine *machine;
};

struct layouts {
    struct layout *each;
    size_t count;
    struct event data[BATCH_EVENTS], moved[BATCH_EVENTS];
    size_t waiting;
};

static uint64_t new_address(const struct layout *l, uint64_t address) {
    if (address < l->low || address >= l->limit)
        return address;
    if (address >= l->high)
        return address + l->growth;
    uint64_t row = (address - l->low) / l->row, offset = (address - l->low) % l->row;
    for (size_t i = 0; i < l->field_count; i++) {
        const struct field *f = &l->fields[i];
        if (offset - f->offset < f->size)
            return l->low + f->new_start + row * f->new_row + offset - f->offset;
    }
    return l->low + l->shift + row * l->new_row + offset;
}

static void run_waiting(struct layouts *all) {
    memcpy(all->moved, all->data, all->waiting * sizeof *all->data);
    for (struct layout *l = all->each; l < all->each + all->count; l++) {
        for (size_t i = 0; i < all->waiting; i++)
            all->moved[i].address = new_address(l, all->data[i].address);
        machine_take_events(l->machine, all->moved, all->waiting);
    }
    all->waiting = 0;
}

static void take(void *state, const struct event *events, size_t count) {
    struct layouts *all = state;
    for (const struct event *e = events; e < events + count; e++) {
        all->data[all->waiting] = *e;
        all->waiting += is_data(e) | (e->kind == PREFETCH) | (e->kind == FLUSH);
        if (all->waiting == BATCH_EVENTS)
            run_waiting(all);
    }
}

static void finish(void *state) {
    struct layouts *all = state;
    run_waiting(all);
    json_open("points", '[');
    for (struct layout *l = all->each; l < all->each + all->count; l++)
        ledger_print(&l->machine->ledger, NULL, ledger_row(&l->machine->ledger, 0, true));
    json_close(']');
}

static void read_fields(struct layout *l, const char *text) {
    const char *format = "%" SCNu64 ".%" SCNu64 ".%" SCNu64 ".%" SCNu64 "/%n";
    struct field f;
    for (int used; sscanf(text, format, &f.offset, &f.size, &f.new_start, &f.new_row, &used) == 4;
         text += used)
        PUSH(l->fields, l->field_count, f);
}

struct simulation layouts_start(struct plan plan, struct futures *futures) {
    NEW(struct layouts, all);
    struct consumer consumer = {.state = all, .take = take, .fetch_line = 1 << 16};
    PLAN_EACH(d, plan, "layout") {
        struct layout l = {
            number_of(d, "low"),    number_of(d, "high"),
            number_of(d, "row"),    number_of(d, "new_row"),
            number_of(d, "shift"),  number_of(d, "limit"),
            number_of(d, "growth"), .machine = machine_new(plan, (struct change){0}, futures)};
        read_fields(&l, text_of(d, "hot"));
        read_fields(&l, text_of(d, "cold"));
        consumer.cores = l.machine->core_count;
        PUSH(all->each, all->count, l);
    }
    return (struct simulation){consumer, finish};
}
