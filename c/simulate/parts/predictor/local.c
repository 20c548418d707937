/* local:HISTORY:BITS keeps 2^BITS histories of HISTORY outcomes each; see local.h. It learns any
 * loop of up to HISTORY + 1 trips, whatever other branches do meanwhile. */
#include "local.h"

static void *make(const unsigned *numbers, uint64_t *bits) {
    NEW(struct local, l);
    *l = local_new(numbers[0], numbers[1], bits);
    return l;
}

static bool predict(void *state, uint64_t address, uint64_t target) {
    return local_predict(state, address);
}

static void update(void *state, uint64_t address, bool taken) {
    local_update(state, address, taken);
}

static unsigned look(const void *state, uint64_t address, struct lookup *found) {
    return local_look(state, address, found);
}

PREDICTOR(local, .settles = true, .look = look);
