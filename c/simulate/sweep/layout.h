/* A point of a sweep may try another layout of the data. Its addresses are then moved, as a change
 * to the source would move them.
 *
 *   point:layout=N         any number that no other point has
 *         low=N,high=N     the array that changes; it has rows, which may be structs
 *         row=N,new_row=N,shift=N
 *         hot=OFFSET.SIZE.NEW_START.NEW_ROW/..., and cold likewise
 *                          these bytes of each row go to an array of their own instead, which
 *                          starts NEW_START bytes after `low`, and has rows of NEW_ROW bytes
 *         limit=N,growth=N what lies from `high` up to `limit` moves up this far
 */
#pragma once

#include <inttypes.h>
#include <stdio.h>

#include "support/plan.h"

struct layout {
    uint64_t low, high, row, new_row, shift, limit, growth;
    double rows_a_byte;
    struct field {
        uint64_t offset, size, new_start, new_row;
    } *fields;
    size_t field_count;
};

static inline void layout_read_fields(struct layout *l, const char *text) {
    const char *format = "%" SCNu64 ".%" SCNu64 ".%" SCNu64 ".%" SCNu64 "/%n";
    struct field f;
    for (int used; sscanf(text, format, &f.offset, &f.size, &f.new_start, &f.new_row, &used) == 4;
         text += used)
        PUSH(l->fields, l->field_count, f);
}

/* Its `limit` is 0 if it moves nothing. */
static inline struct layout layout_of(const struct description *d) {
    struct layout l = {number_of(d, "low"),    number_of(d, "high"),
                       number_of(d, "row"),    number_of(d, "new_row"),
                       number_of(d, "shift"),  number_of(d, "limit"),
                       number_of(d, "growth"), .rows_a_byte = 1.0 / number_of(d, "row")};
    layout_read_fields(&l, text_of(d, "hot"));
    layout_read_fields(&l, text_of(d, "cold"));
    return l;
}

static inline uint64_t new_address(const struct layout *l, uint64_t address) {
    if (address < l->low || address >= l->limit)
        return address;
    if (address >= l->high)
        return address + l->growth;
    /* A division would take most of the time. This is exact for addresses of 48 bits. */
    uint64_t row = (int64_t)(((int64_t)(address - l->low) + 0.5) * l->rows_a_byte);
    uint64_t offset = address - l->low - row * l->row;
    for (size_t i = 0; i < l->field_count; i++) {
        const struct field *f = &l->fields[i];
        if (offset - f->offset < f->size)
            return l->low + f->new_start + row * f->new_row + offset - f->offset;
    }
    return l->low + l->shift + row * l->new_row + offset;
}
