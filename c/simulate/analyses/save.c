/* save:format=NAME,descriptor=N writes what was counted and reached the caches as a trace file. */
#include "analysis.h"
#include "trace/formats.h"

#define LARGEST_SAVED (16ll << 30)
enum { EVENTS_BETWEEN_CHECKS = 1024 };

struct save {
    const struct format *format;
    FILE *file;
    uint64_t written, modifies, left_out;
    bool pausing; /* the caches have had accesses since the last that was saved */
};

static void *start(const struct description *d, struct machine *machine, struct program *program) {
    NEW(struct save, s);
    s->format = format_named(text_of(d, "format"));
    if (!(s->file = fdopen(number_of(d, "descriptor"), "w")))
        err(1, "cannot write the trace");
    return s;
}

static void take(void *state, const struct event *e) {
    struct save *s = state;
    if (e->unseen)
        return;
    if (!e->counted) {
        s->pausing |= is_data(e);
        return;
    }
    struct event part = *e;
    if (e->kind == MODIFY && !s->format->writes_modify) {
        part.kind = READ;
        s->format->write(s->file, &part);
        part.kind = WRITE;
    }
    s->format->write(s->file, &part);
    s->modifies += e->kind == MODIFY;
    s->left_out += s->pausing;
    s->pausing = false;
    if (++s->written % EVENTS_BETWEEN_CHECKS)
        return;
    if (ferror(s->file))
        err(EXIT_BAD_INPUT, "--save-trace");
    if (ftell(s->file) > LARGEST_SAVED)
        errx(EXIT_BAD_INPUT, "--save-trace is limited to 16 GiB. Give the program less work, or "
                             "choose a part with --function");
}

static void finish(void *state) {
    struct save *s = state;
    if (ferror(s->file) || fclose(s->file))
        err(EXIT_BAD_INPUT, "--save-trace");
    json_number("modifies", s->modifies);
    json_number("gaps", s->left_out);
}

KIND(analysis, save, .start = start, .hooks = {ALL_EVENTS, take}, .finish = finish,
     .wants_every_fetch = true);
