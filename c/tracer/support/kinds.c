#include "kinds.h"

#include <string.h>

#include "memory.h"

static struct known {
    const char *type, *name;
    const void *kind;
} *known;
static size_t known_count;

void kind_add(const char *type, const char *name, const void *kind) {
    PUSH(known, known_count, (struct known){type, name, kind});
}

const void *kind_find(const char *type, const char *name) {
    for (size_t i = 0; i < known_count; i++)
        if (strcmp(known[i].type, type) == 0 && strcmp(known[i].name, name) == 0)
            return known[i].kind;
    return NULL;
}
