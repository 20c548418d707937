/* What to simulate. Each word of the command line describes one thing, as KIND:KEY=VALUE,KEY=VALUE.
 * The runner has checked the values. The file that makes each kind lists its keys:
 *
 *   source                    trace/source.h
 *   image, region, only       trace/regions.h
 *   local                     trace/locals.h
 *   machine, cache, tlb, bus  simulate/engine/machine.h
 *   predictor, targets        simulate/parts/branch_unit.h
 *   own                       simulate/parts/own/own.h
 *   sweep, point              simulate/sweep/sweep.c
 *   move                      simulate/sweep/layout.h
 *   any other                 the analysis of that name, in simulate/analyses */
#pragma once

#include "memory.h"

struct description {
    const char *kind;
    struct setting {
        const char *key, *value;
    } *settings;
    size_t count;
};

struct plan {
    struct description *descriptions;
    size_t count;
};

struct plan plan_read(char **words);
/* The next description of this kind, or the first if `after` is NULL. NULL if there is none. */
const struct description *plan_next(struct plan, const char *kind, const struct description *after);

#define PLAN_EACH(each, plan, kind)                                                                \
    for (const struct description *each = NULL; (each = plan_next(plan, kind, each));)

/* A key that is not given, or a description that is NULL, gives "" and 0. */
const char *text_of(const struct description *description, const char *key);
uint64_t number_of(const struct description *description, const char *key);
bool says(const struct description *description, const char *key, const char *value);
