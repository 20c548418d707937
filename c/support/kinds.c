#include "kinds.h"

#include "memory.h"

static struct known {
    const char *type, *name;
    const void *kind;
} *known;
static size_t known_count;

/* A level looks up its prefetcher and its policy before it makes either. */
static _Thread_local const char *last_prefetcher, *last_other;

static const char **last_of(const char *type) {
    return strcmp(type, "prefetcher") == 0 ? &last_prefetcher : &last_other;
}

const char *kind_found_last(const char *type) {
    return *last_of(type);
}

void kind_add(const char *type, const char *name, const void *kind) {
    PUSH(known, known_count, (struct known){type, name, kind});
}

const void *kind_find(const char *type, const char *name) {
    for (size_t i = 0; i < known_count; i++)
        if (strcmp(known[i].type, type) == 0 && strcmp(known[i].name, name) == 0) {
            *last_of(type) = known[i].name;
            return known[i].kind;
        }
    return NULL;
}
