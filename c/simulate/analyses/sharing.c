/* sharing: the lines that cores take from each other, who uses which of their bytes, and the bus's
 * counts by variable. A line is followed from its first invalidation on. */
#include "analysis.h"

enum { MOST_FOLLOWED = 8192, MOST_USERS = 512, MOST_PRINTED = 20 };
/* In the order in which the bus registers them. */
enum column { INVALIDATIONS, UPGRADES, TRANSFERS, TRUE_SHARING, FALSE_SHARING, COLUMNS };

struct user {
    uint32_t place;
    uint8_t core;
    bool writes;
    uint64_t times, bytes[MASK_WORDS];
};

struct line {
    uint64_t number, counts[COLUMNS];
    uint32_t region; /* of the access that it was first taken for */
    struct user *users;
    size_t user_count;
    struct map user_numbers;
};

struct sharing {
    struct program *program;
    const struct bus *bus;
    struct table by_region;
    struct line *lines;
    size_t count;
    struct map numbers; /* in `lines`, plus one */
    bool dropped_some;
};

static void *start(const struct description *d, struct machine *machine, struct program *program) {
    NEW(struct sharing, s);
    *s = (struct sharing){.program = program, .bus = machine->bus, .by_region.width = COLUMNS};
    ZEROED(s->lines, MOST_FOLLOWED);
    return s;
}

static int most_contended_first(const void *one, const void *other) {
    const struct line *a = one, *b = other;
    if (a->counts[INVALIDATIONS] != b->counts[INVALIDATIONS])
        return a->counts[INVALIDATIONS] < b->counts[INVALIDATIONS] ? 1 : -1;
    return a->number > b->number ? 1 : -1;
}

static void keep_most_contended(struct sharing *s, size_t most) {
    qsort(s->lines, s->count, sizeof *s->lines, most_contended_first);
    for (; s->count > most; s->count--) {
        free(s->lines[s->count - 1].users);
        map_clear(&s->lines[s->count - 1].user_numbers);
    }
    map_clear(&s->numbers);
    for (size_t i = 0; i < s->count; i++)
        *map_add(&s->numbers, s->lines[i].number) = i + 1;
}

static struct line *followed(const struct sharing *s, uint64_t number) {
    const uint64_t *at_plus_one = map_find(&s->numbers, number);
    return at_plus_one ? &s->lines[*at_plus_one - 1] : NULL;
}

static struct line *follow(struct sharing *s, const struct event *e) {
    if (s->count == MOST_FOLLOWED) {
        keep_most_contended(s, MOST_FOLLOWED / 2);
        s->dropped_some = true;
    }
    s->lines[s->count] =
        (struct line){.number = e->address >> s->bus->line_shift, .region = e->region};
    *map_add(&s->numbers, s->lines[s->count].number) = s->count + 1;
    return &s->lines[s->count++];
}

static void note_use(struct sharing *s, struct line *line, const struct event *e) {
    uint32_t place = s->program->sites[e->site].place;
    uint64_t key = ((uint64_t)place * MOST_CORES + e->core) * 2 + (e->kind != READ);
    if (line->user_count == MOST_USERS && !map_find(&line->user_numbers, key))
        return;
    uint64_t *at_plus_one = map_at(&line->user_numbers, key);
    if (*at_plus_one == 0) {
        PUSH(line->users, line->user_count,
             (struct user){.place = place, .core = e->core, .writes = e->kind != READ});
        *at_plus_one = line->user_count;
    }
    struct user *user = &line->users[*at_plus_one - 1];
    user->times++;
    for (unsigned word = 0; word < bus_mask_words(s->bus); word++)
        user->bytes[word] |= bus_bytes_in(s->bus, line->number, word, e->address, e->size);
}

static enum column column_of(const struct bus *bus, counter counter) {
    return MIN(counter - bus->counters.invalidations, COLUMNS);
}

static void take(void *state, const struct event *e) {
    struct sharing *s = state;
    const struct ledger *ledger = s->bus->ledger;
    if (!e->counted || e->unseen)
        return;
    struct line *line = followed(s, e->address >> s->bus->line_shift);
    EACH_ENTRY(entry, ledger) {
        if (!line && column_of(s->bus, entry->counter) == INVALIDATIONS)
            line = follow(s, e);
    }
    EACH_ENTRY(entry, ledger) {
        enum column column = column_of(s->bus, entry->counter);
        if (column < COLUMNS)
            table_at(&s->by_region, e->region)[column]++;
        if (column < COLUMNS && line)
            line->counts[column]++;
    }
    if (line)
        note_use(s, line, e);
}

static void print_line(const struct sharing *s, const struct line *line) {
    const struct program *p = s->program;
    json_open(NULL, '{');
    json_number("address", line->number << s->bus->line_shift);
    json_number("region", line->region);
    json_numbers("counts", line->counts, COLUMNS);
    json_open("users", '[');
    for (size_t i = 0; i < line->user_count; i++) {
        const struct user *user = &line->users[i];
        struct place place = p->places[user->place];
        json_open(NULL, '{');
        json_number("core", user->core);
        json_number("writes", user->writes);
        json_number("times", user->times);
        json_text("file", p->names.text[place.file]);
        json_text("function", p->names.text[place.function]);
        json_number("line", place.line);
        json_numbers("bytes", user->bytes, bus_mask_words(s->bus));
        json_close('}');
    }
    json_close(']');
    json_close('}');
}

static void finish(void *state) {
    struct sharing *s = state;
    json_texts("columns", s->bus->ledger->names.text + s->bus->counters.invalidations, COLUMNS);
    json_number("load_offset", s->program->regions.load_offset);
    json_number("dropped_some", s->dropped_some);
    table_print("by_region", &s->by_region, s->by_region.rows, 0);
    keep_most_contended(s, MOST_PRINTED);
    json_open("lines", '[');
    for (size_t i = 0; i < s->count; i++)
        print_line(s, &s->lines[i]);
    json_close(']');
}

KIND(analysis, sharing, .start = start, .hooks = {DATA_EVENTS, take, .wants_entries = true},
     .finish = finish, .wants_regions = true);
