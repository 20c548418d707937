/* Predictors that learn nothing. Each has one guess for a branch forward, and one for a branch
 * back. */
#include "predictor.h"

static void *make(const unsigned *numbers, uint64_t *bits) {
    return NULL;
}

#define FIXED_PREDICTOR(name, forward, back)                                                       \
    static size_t run_##name(void *state, const struct branch *branches, size_t count,             \
                             uint32_t *restrict wrong) {                                           \
        size_t found = 0;                                                                          \
        for (size_t i = 0; i < count; i++) {                                                       \
            wrong[found] = i;                                                                      \
            found +=                                                                               \
                (branches[i].target > branches[i].address ? forward : back) != branches[i].taken;  \
        }                                                                                          \
        return found;                                                                              \
    }                                                                                              \
    KIND(predictor, name, .make = make, .run = run_##name)

FIXED_PREDICTOR(taken, true, true);
/* As a processor that just fetches on. */
FIXED_PREDICTOR(not_taken, false, false);
/* A branch to an earlier address is probably a loop's. */
FIXED_PREDICTOR(backward, false, true);
