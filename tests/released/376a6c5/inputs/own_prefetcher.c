/* Tagged next-line prefetch as an own part: profile run copy --prefetch next_line.c */
#include "missrate.h"

void on_access(struct access access) {
    if (!access.is_write && access.first_use)
        prefetch(access.line + 1);
}
