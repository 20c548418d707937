/* Standard input, which can be kept in a temporary file so as to be read again. */
#pragma once

#include <stdio.h>

#include "support/memory.h"

struct input {
    FILE *file, *copy;
    uint64_t copied;
};

/* Returns the bytes read, which are fewer only at the end. */
size_t input_read(struct input *input, void *into, size_t bytes);
/* Called before the first read of a run that another will follow, and then after its last. */
void input_keep(struct input *input);
void input_rewind(struct input *input);
