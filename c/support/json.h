/* Prints the simulator's one JSON document. `name` is NULL for a value in a list. */
#pragma once

#include "memory.h"

/* `bracket` is one of { and [, and then of } and ]. */
void json_open(const char *name, char bracket);
void json_close(char bracket);
void json_number(const char *name, uint64_t number);
void json_text(const char *name, const char *text);
void json_numbers(const char *name, const uint64_t *numbers, size_t count);
void json_texts(const char *name, char *const *texts, size_t count);

#define JSON_ROW(...)                                                                              \
    json_numbers(NULL, (uint64_t[]){__VA_ARGS__}, COUNT_OF(((uint64_t[]){__VA_ARGS__})))
