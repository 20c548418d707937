/* Finds a policy, a prefetcher, a predictor or an analysis by its name. The file that defines one
 * adds it here before main starts, so no list of them needs keeping. */
#pragma once

void kind_add(const char *type, const char *name, const void *kind);
const void *kind_find(const char *type, const char *name);
/* The name of the kind of this type that this thread found last. */
const char *kind_found_last(const char *type);

/* KIND(replacement, fifo, .victim = victim) defines a `struct replacement` called "fifo". */
#define KIND(type, name, ...)                                                                      \
    __attribute__((constructor)) static void add_##type##_##name(void) {                           \
        static const struct type kind = {__VA_ARGS__};                                             \
        kind_add(#type, #name, &kind);                                                             \
    }                                                                                              \
    struct type

/* NULL if there is none. */
#define FIND_KIND(type, name) ((const struct type *)kind_find(#type, name))
