/* The formats of trace files, a line to an event. Addresses are hexadecimal, with or without 0x.
 * Letters may be of either case, and fields are set apart by blanks, tabs, commas or semicolons. */
#pragma once

#include <stdio.h>

#include "event.h"

struct format {
    const char *name;
    /* `at` is a line's first field, and the line ends in \n or \r. Fills in the event, and returns
     * where its fields end, or NULL if they are not of this format. */
    const char *(*read)(const char *at, struct event *event);
    /* Leaves out events that the format cannot hold. */
    void (*write)(FILE *file, const struct event *event);
    enum { REFUSED, IGNORED, MORE_EVENTS } rest; /* of a line, after an event's fields */
    bool writes_modify; /* if not, `write` is given a read and then a write in its place */
};

/* It ends with one that has no name. */
extern const struct format formats[];
const struct format *format_named(const char *name);

static inline bool is_separator(char c) {
    return c == ' ' || c == '\t' || c == ',' || c == ';';
}

static inline bool ends_line(char c) {
    return c == '\n' || c == '\r';
}

static inline const char *skip_separators(const char *at) {
    while (is_separator(*at))
        at++;
    return at;
}

static inline bool starts_comment(const char *at) {
    return *at == '#' || (at[0] == '/' && at[1] == '/');
}
