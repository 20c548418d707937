/* Least recently used: each line has the time of its last use, and the oldest goes. */
#include "oldest.h"

KIND(replacement, lru, .make = times_make, .on_hit = times_note_now, .on_fill = times_note_now,
     .victim = times_oldest, .ignores_repeats = true, .rank = times_rank);
