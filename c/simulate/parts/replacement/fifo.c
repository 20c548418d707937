/* First in, first out: each line has the time when it was loaded, and the oldest goes. */
#include "oldest.h"

KIND(replacement, fifo, .make = times_make, .on_fill = times_note_now, .victim = times_oldest,
     .ignores_repeats = true, .rank = times_rank);
