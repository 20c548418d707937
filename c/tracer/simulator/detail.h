/* One machine, with all of cachegrind's counts and more, for each instruction. */
#ifndef DETAIL_H
#define DETAIL_H

#include "plan.h"

void detail_start(void);
/* `names` is "file\0function\0". */
void detail_name_site(uint64_t address, unsigned line, const char *names);
void detail_take(record *records, size_t count, bool counted);
void detail_finish(void);

#endif
