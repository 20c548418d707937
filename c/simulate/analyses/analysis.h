/* An analysis follows a machine through a run, and prints what it found at the end, as the member
 * of the result that has its name. It is one file, which ends in a KIND. */
#pragma once

#include "simulate/engine/machine.h"
#include "support/json.h"
#include "support/kinds.h"
#include "trace/source.h"

struct analysis {
    /* Called once, before the first event, with the word of the plan that names it. It returns the
     * state that all else is given. Counters are registered and levels watched here or never. */
    void *(*start)(const struct description *d, struct machine *machine, struct program *program);
    /* They may all be left out by one that watches a level, or only reads the ledger. */
    struct hooks hooks;
    /* May be left out. Called once after the last event, for one that counted on another thread. */
    void (*add_to_ledger)(void *state);
    /* Called once, when the ledger is complete. It prints the members of one JSON object. */
    void (*finish)(void *state);
    /* Without the first, no event has a region. Without the second, one fetch may stand for all the
     * instructions that follow it on its line. */
    bool wants_regions, wants_every_fetch;
};
