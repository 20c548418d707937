/* What a suspect's own outcomes look like, whatever any predictor makes of them. */
#ifndef BRANCH_SHAPE_H
#define BRANCH_SHAPE_H

#include "branch_trials.h"

/* Finds its executions and its period, and prints them in brief as members of its JSON object.
 * The executions are gone again when it returns. */
void describe_suspect(struct suspect *suspect, const struct branch_sample *sample);

#endif
