/* storage: the bits that each predictor of a core holds. */
#include "analysis.h"

static void *start(const struct description *d, struct machine *machine, struct program *program) {
    return machine->cores->branches;
}

static void finish(void *state) {
    const struct branch_unit *unit = state;
    json_open("bits", '[');
    for (size_t i = 0; i < unit->predictor_count; i++)
        json_number(NULL, unit->predictors[i].bits);
    json_close(']');
}

KIND(analysis, storage, .start = start, .finish = finish);
