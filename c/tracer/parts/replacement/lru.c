/* Least recently used: every use sends a line to the back of its set's queue. */
#include "queue.h"

KIND(replacement, lru, .make = queues_make, .on_hit = queues_send_to_back,
     .on_fill = queues_send_to_back, .victim = queues_front, .ignores_repeats = true);
