/* Users' own parts, written against c/own/missrate.h and built as libraries.
 *
 *   own:type=predictor|replacement|prefetcher,name=NAME,bits=N,library=PATH
 *
 * This adds a kind called NAME. In PATH, %2C stands for a comma, and so on. When a part fails, the
 * simulator ends with EXIT_OWN_PART, and its last line is
 *
 *   own-part NAME HOOK FAULT NUMBER ADDRESS...
 *
 * where the addresses are the library's own, of the calls that were under way, innermost first. */
#pragma once

#include <dlfcn.h>

#include "support/plan.h"

enum { EXIT_OWN_PART = 4 };

/* A part is loaded anew for each use, so that each has its own variables. */
struct copy {
    const char *name;
    void *library;
};

void own_parts_add(struct plan plan);

struct copy copy_load(const struct description *part);

/* What this thread is doing, for the signal handlers in watch.c. */
extern _Thread_local volatile struct running {
    const struct copy *copy; /* NULL while our own code runs */
    const char *hook;
    unsigned ticks; /* of the watchdog, in this call */
    bool has_signal_stack;
} running;

void watch_start(void);
void watch_this_thread(void);
_Noreturn void part_fails(const char *fault, uint64_t number);

INLINE void enter(const struct copy *copy, const char *hook) {
    if (!running.has_signal_stack)
        watch_this_thread();
    running.ticks = 0;
    running.hook = hook;
    running.copy = copy;
}

INLINE void leave(void) {
    running.copy = NULL;
}
