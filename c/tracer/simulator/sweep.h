/* Many geometries of one cache, in one pass. */
#ifndef SWEEP_H
#define SWEEP_H

#include "plan.h"

void sweep_start(void);
/* Where the next records are to be put, before sweep_take is told about them. */
record *sweep_room(size_t count);
void sweep_take(record *records, size_t count, bool counted);
void sweep_finish(void);

#endif
