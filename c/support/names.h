/* Numbers each different text once, from 0. A zeroed one is empty. */
#pragma once

#include "map.h"

struct names {
    char **text;
    size_t count;
    struct map by_hash;
};

uint32_t name_number(struct names *names, const char *text);
