/* Experiments on the costliest branches. A trial runs the sample through some other predictor.
 *
 *   trial:kind=KIND,n0=N,...   a new predictor of that kind
 *         twice=1              which has been through the sample once already
 *         apart=1              in which no two suspects' addresses have the same low bits
 *   trial:tables=global,n0=H   counters that no other branch uses, chosen by H outcomes of all
 *         tables=local,n1=H    or by H of its own
 *         tables=both          or by both, as in a tournament
 *         firm=1               which start surely not taken
 *   trial:tables=last          as it went last time; this one is for jumps too
 *   trial:tables=targets,n0=J,n1=H   for jumps: where it last went after the same J jumps' targets
 *                                    and H branches' outcomes */
#pragma once

#include "branch_sample.h"
#include "support/plan.h"

enum { MOST_SUSPECTS = 12 };

/* Mispredicts: all, those in the later half of the executions, and those in the first period. */
struct score {
    uint64_t all, late, early;
};

/* A costly branch, on one core. */
struct suspect {
    uint64_t address;
    uint8_t core;
    bool is_jump;
    size_t count, period; /* of its counted executions in the sample */
    /* Of the trial in hand. */
    struct score score;
    size_t scored;
};

struct trial {
    const struct description *description;
    const struct branch_sample *sample;
    struct suspect suspects[MOST_SUSPECTS];
    size_t count;
};

static inline bool is_of(const struct suspect *s, const struct execution *x) {
    return x->address == s->address && x->core == s->core;
}

/* Counts its executions and finds its period, and prints them as members of its JSON object. */
void describe_suspect(struct suspect *suspect, const struct branch_sample *sample);
void score(struct suspect *suspect, const struct execution *execution, bool wrong);
bool trial_suits(const struct description *trial, const struct suspect *suspect);
/* Sets the scores of the suspects that the trial suits. It reads no records. */
read_records trial_run;
