/* The points of a sweep that share a line size, each given to the cheapest model that is exact. */
#ifndef FAMILY_H
#define FAMILY_H

#include "../models/touch.h"
#include "plan.h"

struct family;

struct family *family_new(uint64_t line);
void family_run(struct family *family, const record *records, size_t count);
/* Prints the counts of the plan's point number `index`, as JSON members after a comma. */
void family_print(const struct family *family, size_t index);

#endif
