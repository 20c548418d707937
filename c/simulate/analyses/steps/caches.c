/* Follows the caches through a window.
 *
 * To compare every set after every step would take hours. But a set changes only when a line of it
 * is asked for, or leaves or enters some cache. Such a line puts its sets in doubt, in all the
 * caches, and what their comparison finds puts more in doubt. */
#include "follower.h"
#include "mirror.h"

/* A larger cache is printed only as far as the window uses it. */
enum { MOST_LINES_PRINTED_WHOLE = 4096 };

enum answer { WAS_THERE, WAS_ABSENT, WAS_IN_VICTIM_BUFFER, WAS_IN_STREAM_BUFFER };

struct caches {
    struct mirror *mirrors;
    struct doubt {
        uint32_t mirror, set;
    } *doubts;
    size_t count, doubt_count;
    bool is_open;
    uint64_t step;
    struct rows visits, changes;
};

enum { NOT_SHOWN = -1 };

struct watched {
    struct caches *caches;
    const struct level *level;
    int mirror;
};

static void doubt_line(struct caches *c, const struct level *of, uint64_t line) {
    uint64_t address = line << of->cache.line_shift;
    for (struct mirror *m = c->mirrors; m < c->mirrors + c->count; m++) {
        for (uint64_t done = 0; done < of->shape.line; done += m->level->shape.line) {
            uint32_t set = (address + done) >> m->cache->line_shift & m->cache->set_mask;
            if (!m->is_doubted[set])
                PUSH(c->doubts, c->doubt_count, (struct doubt){m - c->mirrors, set});
            m->is_doubted[set] = true;
        }
    }
}

static enum answer answer_of(const struct sighting *v) {
    if (v->from_victim_buffer)
        return WAS_IN_VICTIM_BUFFER;
    if (v->missed)
        return WAS_ABSENT;
    return v->loaded ? WAS_IN_STREAM_BUFFER : WAS_THERE;
}

/* They are those of one request, or one removal. */
static void take_sightings(void *state, const void *records, size_t count) {
    const struct watched *w = state;
    struct caches *c = w->caches;
    const struct cache *cache = &w->level->cache;
    for (size_t i = 0; c->is_open && i < count; i++) {
        const struct sighting *s = (const struct sighting *)records + i;
        uint64_t line = (s->address >> cache->line_shift) + i;
        doubt_line(c, w->level, line);
        if (s->evicted_plus_one)
            doubt_line(c, w->level, s->evicted_plus_one - 1);
        if (!c->step || w->mirror == NOT_SHOWN || s->origin >= BY_FLUSH)
            continue;
        c->mirrors[w->mirror].is_shown[line & cache->set_mask] = true;
        ADD_ROW(&c->visits, c->step, w->mirror, s->origin, line, answer_of(s), s->evicted_plus_one,
                s->evicted_dirty);
    }
}

static void compare_set(struct caches *c, struct doubt doubt, uint64_t step, bool by_step) {
    struct mirror *m = &c->mirrors[doubt.mirror];
    struct way ways[m->cache->ways];
    mirror_read_set(m, doubt.set, ways);
    for (uint32_t way = 0; way < m->cache->ways; way++) {
        uint32_t slot = doubt.set * m->cache->ways + way;
        struct way was = m->now[slot], is = ways[way];
        if (was.line_plus_one == is.line_plus_one && was.flags == is.flags && was.turn == is.turn)
            continue;
        m->now[slot] = is;
        m->is_shown[doubt.set] = true;
        ADD_ROW(&c->changes, step, by_step, doubt.mirror, slot, is.line_plus_one, is.flags,
                is.turn);
        if (was.line_plus_one && was.line_plus_one != is.line_plus_one)
            doubt_line(c, m->level, was.line_plus_one - 1);
    }
    m->is_doubted[doubt.set] = false;
}

static void note_changes(void *state, uint64_t step, bool by_step) {
    struct caches *c = state;
    for (size_t i = 0; i < c->doubt_count; i++)
        compare_set(c, c->doubts[i], step, by_step);
    c->doubt_count = 0;
}

static void open_window(void *state) {
    struct caches *c = state;
    for (size_t i = 0; i < c->count; i++)
        mirror_open(&c->mirrors[i]);
    c->is_open = true;
}

static void before(void *state, const struct event *event, uint64_t step) {
    ((struct caches *)state)->step = step;
}

static void close_window(void *state) {
    ((struct caches *)state)->is_open = false;
}

static void print(void *state) {
    struct caches *c = state;
    struct rows at_start = {0};
    json_open("caches", '[');
    for (size_t i = 0; i < c->count; i++) {
        const struct mirror *m = &c->mirrors[i];
        size_t lines = (m->cache->set_mask + 1ull) * m->cache->ways;
        bool is_whole = lines <= MOST_LINES_PRINTED_WHOLE;
        json_open(NULL, '{');
        json_text("level", m->level->name);
        json_number("core", m->level->core);
        json_number("is_victim_buffer", m->cache == m->level->victim_buffer);
        json_number("is_whole", is_whole);
        json_close('}');
        for (size_t slot = 0; slot < lines; slot++) {
            struct way way = m->at_start[slot];
            if (way.line_plus_one && (is_whole || m->is_shown[slot / m->cache->ways]))
                ADD_ROW(&at_start, 0, false, i, slot, way.line_plus_one, way.flags, way.turn);
        }
    }
    json_close(']');
    rows_print("at_start", &at_start);
    rows_print("changes", &c->changes);
    rows_print("visits", &c->visits);
}

static void watch(struct caches *c, struct level *level, int mirror) {
    NEW(struct watched, w);
    *w = (struct watched){c, level, mirror};
    level_watch(level, take_sightings, w);
}

static void show(struct caches *c, struct level *level, const struct bus *bus) {
    struct mirror m = {.level = level, .cache = &level->cache};
    m.bus = level->on_departure ? bus : NULL;
    watch(c, level, c->count);
    PUSH(c->mirrors, c->count, m);
    if ((m.cache = level->victim_buffer))
        PUSH(c->mirrors, c->count, m);
}

struct follower follow_caches(struct machine *machine, unsigned levels) {
    NEW(struct caches, c);
    for (unsigned depth = 0; depth < levels; depth++) {
        const struct level *shown_last = NULL;
        for (unsigned core = 0; core < MAX(machine->core_count, 1); core++) {
            struct level *level = machine->cores[core].D1;
            for (unsigned down = 0; down < depth; down++)
                level = level->next;
            if (level != shown_last)
                show(c, level, machine->bus);
            shown_last = level;
        }
    }
    /* An exclusive level takes in what I1 evicts without being asked for it. */
    for (unsigned core = 0; core < MAX(machine->core_count, 1); core++) {
        struct level *I1 = machine->cores[core].I1;
        if (I1->next && I1->next->inclusion == EXCLUSIVE)
            watch(c, I1, NOT_SHOWN);
    }
    return (struct follower){c, open_window, before, note_changes, close_window, print};
}
