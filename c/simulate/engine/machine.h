/* A machine: the parts that the plan describes, wired together. Fetches go to the level named I1
 * and data to D1; what has no part to go to is only counted.
 *
 *   machine:pass_writes=1   see level.h
 *           hints=1         prefetch and flush instructions act
 *   predictor:...  targets:...  see branch_unit.h; without a predictor, nothing is guessed
 *   bus:...                 each core has all the other parts to itself, but for LL; see bus.h
 *   cache:...  tlb:...      see level.h and tlb.h; caches come from the top down */
#ifndef MACHINE_H
#define MACHINE_H

#include "simulate/parts/branch_unit.h"
#include "simulate/parts/bus.h"
#include "simulate/parts/tlb.h"

struct processor {
    struct level *I1, *D1;
    struct tlb *tlb;
    struct branch_unit *branches;
};

struct machine {
    struct ledger ledger;
    struct level **levels; /* of every core */
    size_t level_count;
    struct processor *cores;
    unsigned core_count; /* 0 without a bus, when there is one all the same */
    struct bus *bus;
    uint64_t smallest_line;
    bool hints;
    counter flushes;
};

/* How a sweep's machine differs from the plan's. A zeroed one changes nothing. */
struct change {
    const char *level;
    struct geometry shape;
    bool ends_above; /* leave out that level and those below it */
};

struct machine *machine_new(struct plan plan, struct change change, struct futures *futures);
/* A fetch on the line of the fetch before cannot miss and changes nothing, for lines of this many
 * bytes. 0 if that is not certain. */
uint64_t machine_fetch_line(const struct machine *machine);
struct batch machine_run(struct machine *machine, const struct event *events, size_t count);

#endif
