/* Reads a trace file a buffer at a time, so that memory does not grow with it. */
#include <inttypes.h>
#include <string.h>

#include "../support/json.h"
#include "formats.h"
#include "source.h"

enum { BUFFER_BYTES = 1 << 16, DETECTED_LINES = 10000, SHOWN_BYTES = 60 };

struct lines {
    struct input *input;
    /* Whole lines lie from `at` to `end`, and the start of the next from there to `filled`. */
    const char *at, *end, *filled;
    uint64_t number; /* of the line at `at` */
    char buffer[BUFFER_BYTES + 2];
};

static struct lines *lines_new(struct input *input) {
    NEW(struct lines, l);
    l->input = input;
    l->at = l->end = l->filled = l->buffer;
    l->number = 1;
    return l;
}

static bool refill(struct lines *l) {
    size_t kept = l->filled - l->end;
    memmove(l->buffer, l->end, kept);
    size_t size = kept + input_read(l->input, l->buffer + kept, BUFFER_BYTES - kept);
    if (size > 0 && size < BUFFER_BYTES)
        l->buffer[size++] = '\n';
    l->at = l->buffer;
    l->end = l->filled = l->buffer + size;
    /* A last \r may be half of a line's end. */
    if (size > 0 && l->end[-1] == '\r')
        l->end--;
    while (l->end > l->at && !ends_line(l->end[-1]))
        l->end--;
    if (size > 0 && l->end == l->at)
        errx(EXIT_BAD_INPUT, "line %" PRIu64 ": it is longer than the limit of 64 KiB", l->number);
    if (l->number == 1 && size >= 3 && memcmp(l->at, "\xef\xbb\xbf", 3) == 0)
        l->at += 3;
    return size > 0;
}

/* Moves on to the next line, from anywhere in this one. */
static inline void end_line(struct lines *l, const char *at) {
    while (!ends_line(*at))
        at++;
    l->at = at + (at[0] == '\r' && at[1] == '\n' ? 2 : 1);
    l->number++;
}

/* Valgrind's own lines, which a log of lackey's has, start with ==123== or --123--. */
static inline bool is_remark(const char *at) {
    return ends_line(*at) || starts_comment(at) || ((*at == '=' || *at == '-') && at[1] == *at);
}

/* The first field of the next line that has one, or NULL at the end. */
static inline const char *next_line(struct lines *l) {
    while (l->at < l->end || refill(l)) {
        const char *field = skip_separators(l->at);
        if (*l->at != ';' && !is_remark(field))
            return field;
        end_line(l, field);
    }
    return NULL;
}

static inline const char *read_line(const struct format *format, const char *at, struct event *e) {
    at = format->read(at, e);
    return at && (ends_line(*at) || starts_comment(at) || format->ignores_rest) ? at : NULL;
}

static const char *shown(const char *line) {
    static char text[SHOWN_BYTES + 1];
    size_t length = 0;
    for (; length < SHOWN_BYTES && !ends_line(line[length]); length++)
        text[length] = line[length] == '\t' ? ' ' : line[length] >= ' ' ? line[length] : '?';
    text[length] = '\0';
    return text;
}

void read_trace_file(struct input *input, const char *name, struct program *program,
                     struct consumer consumer) {
    const struct format *format = format_named(name);
    struct lines *l = lines_new(input);
    struct event batch[BATCH_EVENTS + 1], *e = batch;
    uint64_t instruction = 0;
    for (const char *line; (line = next_line(l));) {
        *e = (struct event){.instruction = instruction, .size = 1, .counted = true};
        const char *rest = read_line(format, line, e);
        if (!rest)
            errx(EXIT_BAD_INPUT, "line %" PRIu64 ": `%s` is not of the format %s", l->number,
                 shown(line), name);
        if (e->core >= MAX(consumer.cores, 1))
            errx(EXIT_BAD_INPUT, "line %" PRIu64 " is of core %u, and needs --cores %u or more",
                 l->number, e->core, e->core + 1);
        end_line(l, rest);
        if (e->kind == FETCH) {
            instruction = e->instruction = e->address;
            program->instructions += e->instructions = 1;
        } else if (e->kind == MODIFY) {
            /* As Cache Lab's graders count it: a read, and then a write. */
            e[1] = e[0];
            e++->kind = READ;
            e->kind = WRITE;
        }
        if (++e >= batch + BATCH_EVENTS) {
            consumer.take(consumer.state, batch, e - batch);
            e = batch;
        }
    }
    consumer.take(consumer.state, batch, e - batch);
    free(l);
}

/* Prints, for each format, how many lines fit it before the first that does not, and that line. */
void detect_format(struct input *input) {
    struct lines *l = lines_new(input);
    uint64_t lines = 0, refused = 0, cores = 0;
    json_open("misfits", '{');
    for (const char *line; lines < DETECTED_LINES && (line = next_line(l)); lines++) {
        for (const struct format *f = formats; f->name; f++) {
            struct event e = {0};
            bool fits = read_line(f, line, &e);
            cores = fits ? MAX(cores, e.core + 1u) : cores;
            if (fits || refused >> (f - formats) & 1)
                continue;
            refused |= 1ull << (f - formats);
            json_open(f->name, '{');
            json_number("fitting", lines);
            json_number("line", l->number);
            json_text("text", shown(line));
            json_close('}');
        }
        end_line(l, line);
    }
    json_close('}');
    json_number("lines", lines);
    json_number("cores", cores);
    free(l);
}
