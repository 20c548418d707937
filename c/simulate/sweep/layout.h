/* A point of a sweep may try another layout of the data. Its addresses are then moved, as a change
 * to the source would move them. The moves of one layout are ascending and apart.
 *
 *   point:layout=N         any number that no other point has
 *   move:layout=N          the point that it belongs to
 *        low=N,high=N      the array that changes; it has rows, which may be structs
 *        row=N,new_row=N,shift=N
 *        hot=OFFSET.SIZE.NEW_START.NEW_ROW/..., and cold likewise
 *                          these bytes of each row go to an array of their own instead, which
 *                          starts NEW_START bytes after `low`, and has rows of NEW_ROW bytes
 *        limit=N,growth=N  what lies from `high` up to `limit` moves up this far
 *        lift=N            all from `low` to `limit` moves this much further, as earlier data grew
 *        repeats=N         so many more arrays follow from `limit` on, which change in the same way
 *        lift_step=N       each is lifted this much more than the one before
 *
 * A negative number moves data down. */
#pragma once

#include <inttypes.h>
#include <stdio.h>

#include "support/plan.h"

struct move {
    uint64_t low, high, row, new_row, shift, limit, growth, lift, lift_step;
    uint64_t end; /* of its last repeat */
    double rows_a_byte, repeats_a_byte;
    struct field {
        uint64_t offset, size, new_start, new_row;
    } *fields;
    size_t field_count;
};

/* A zeroed one moves nothing. */
struct layout {
    struct move *moves;
    size_t count;
};

static inline void move_read_fields(struct move *m, const char *text) {
    const char *format = "%" SCNu64 ".%" SCNu64 ".%" SCNu64 ".%" SCNu64 "/%n";
    struct field f;
    for (int used; sscanf(text, format, &f.offset, &f.size, &f.new_start, &f.new_row, &used) == 4;
         text += used)
        PUSH(m->fields, m->field_count, f);
}

static inline struct move move_of(const struct description *d) {
    struct move m = {.low = number_of(d, "low"),
                     .high = number_of(d, "high"),
                     .row = number_of(d, "row"),
                     .new_row = number_of(d, "new_row"),
                     .shift = number_of(d, "shift"),
                     .limit = number_of(d, "limit"),
                     .growth = number_of(d, "growth"),
                     .lift = number_of(d, "lift"),
                     .lift_step = number_of(d, "lift_step")};
    m.end = m.limit + number_of(d, "repeats") * (m.limit - m.low);
    m.rows_a_byte = 1.0 / m.row, m.repeats_a_byte = 1.0 / (m.limit - m.low);
    move_read_fields(&m, text_of(d, "hot"));
    move_read_fields(&m, text_of(d, "cold"));
    return m;
}

static inline struct layout layout_of(struct plan plan, const struct description *point) {
    struct layout layout = {0};
    PLAN_EACH(d, plan, "move") {
        if (number_of(d, "layout") == number_of(point, "layout"))
            PUSH(layout.moves, layout.count, move_of(d));
    }
    return layout;
}

/* A division would take most of the time. This is exact for addresses of 48 bits. */
static inline uint64_t divided(uint64_t bytes, double reciprocal) {
    return (int64_t)(((int64_t)bytes + 0.5) * reciprocal);
}

/* For an address from `low` up to `limit`, and without the lift. */
static inline uint64_t rearranged(const struct move *m, uint64_t address) {
    if (address >= m->high)
        return address + m->growth;
    uint64_t row = divided(address - m->low, m->rows_a_byte);
    uint64_t offset = address - m->low - row * m->row;
    for (size_t i = 0; i < m->field_count; i++) {
        const struct field *f = &m->fields[i];
        if (offset - f->offset < f->size)
            return m->low + f->new_start + row * f->new_row + offset - f->offset;
    }
    return m->low + m->shift + row * m->new_row + offset;
}

/* The layout must have a move. */
static inline uint64_t new_address(const struct layout *l, uint64_t address) {
    const struct move *m = l->moves;
    for (size_t left = l->count; left > 1; left -= left / 2)
        m += m[left / 2].low <= address ? left / 2 : 0;
    if (address < m->low || address >= m->end)
        return address;
    if (address < m->limit)
        return rearranged(m, address) + m->lift;
    uint64_t repeat = divided(address - m->low, m->repeats_a_byte);
    uint64_t skipped = repeat * (m->limit - m->low);
    return rearranged(m, address - skipped) + skipped + m->lift + repeat * m->lift_step;
}
