/* A family is the points of a sweep that share a line size and a layout, and so see the same
 * series of lines. Each member is given to the cheapest model that is exact for it. */
#ifndef FAMILY_H
#define FAMILY_H

#include "simulate/parts/future.h"
#include "touch.h"

struct family;

static inline bool are_one_family(const struct description *one, const struct description *other) {
    return number_of(one, "line") == number_of(other, "line") &&
           number_of(one, "layout") == number_of(other, "layout");
}

struct family *family_new(struct plan plan, const struct description *point,
                          struct futures *futures);
/* As machine_fetch_line. */
uint64_t family_fetch_line(const struct family *family);
/* The accesses that arrive at the swept level. */
void family_run(struct family *family, const record *records, size_t count);
/* The program's events, for a lower level: what the levels above let through arrives. */
void family_run_events(struct family *family, const struct event *events, size_t count);
/* Prints the counts of the next member, in the plan's order, as members of a JSON object. */
void family_print_next(struct family *family);

#endif
