/* The points of a sweep that share a line size, each given to the cheapest model that is exact. */
#ifndef FAMILY_H
#define FAMILY_H

#include "plan.h"

/* Marks a record from outside the chosen function. */
#define UNCOUNTED (1ull << 63)

struct family;

struct family *family_new(uint64_t line);
void family_run(struct family *family, const record *records, size_t count);
/* Prints the counts of the plan's point number `index`, as JSON members after a comma. */
void family_print(const struct family *family, size_t index);

#endif
