/* A family is the points of a sweep that share a line size and a layout, and so see the same
 * series of lines. Each member is given to the cheapest model that is exact for it. */
#pragma once

#include "simulate/parts/future.h"
#include "touch.h"

struct family *family_new(struct plan plan, const struct description *point,
                          struct futures *futures);
bool family_has(const struct family *family, const struct description *point);
/* As machine_fetch_line. */
uint64_t family_fetch_line(const struct family *family);
/* Takes records of the accesses that arrive at a first level. For a lower level it takes the
 * program's events, and what the levels above let through arrives. */
void family_take(void *family, const void *batch, size_t count);
/* Prints the counts of the next member, in the plan's order, as members of a JSON object. */
void family_print_next(struct family *family);
