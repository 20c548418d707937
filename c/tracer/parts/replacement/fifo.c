/* First in, first out: a line joins its set's queue when it is loaded, and hits change nothing. */
#include "queue.h"

KIND(replacement, fifo, .make = queues_make, .on_fill = queues_send_to_back, .victim = queues_front,
     .ignores_repeats = true);
