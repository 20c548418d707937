#include "future.h"

#define NEVER UINT32_MAX

struct future *future_of(struct futures *futures, const char *level) {
    for (size_t i = 0; i < futures->count; i++) {
        struct future *f = futures->each[i];
        if (strcmp(f->level, level) == 0 && f->variant == futures->variant)
            return f;
    }
    NEW(struct future, added);
    *added = (struct future){
        .level = level, .variant = futures->variant, .uses_in_all = &futures->uses_in_all};
    PUSH(futures->each, futures->count, added);
    return added;
}

bool futures_are_known(const struct futures *futures) {
    for (size_t i = 0; i < futures->count; i++)
        if (futures->each[i]->state != KNOWN)
            return false;
    return true;
}

/* Machines are made from the top down, so the first that is unknown has only known ones above. */
void futures_start_rehearsal(struct futures *futures) {
    const char *level = NULL;
    for (size_t i = 0; i < futures->count; i++) {
        struct future *f = futures->each[i];
        if (f->state == UNKNOWN && (!level || strcmp(level, f->level) == 0))
            f->state = BEING_NOTED, level = f->level;
    }
}

void futures_end_rehearsal(struct futures *futures) {
    for (size_t i = 0; i < futures->count; i++) {
        if (futures->each[i]->state == BEING_NOTED)
            futures->each[i]->state = KNOWN;
        map_clear(&futures->each[i]->latest_use);
    }
}

static void note(struct future *f, uint64_t line) {
    if (++*f->uses_in_all > LONGEST_FUTURE)
        errx(EXIT_BAD_INPUT,
             "Belady's optimum must hold the whole run, and is limited to %d million accesses, "
             "which in a sweep count once for each line size. Give the program less work, or "
             "choose a part with --function or --only",
             LONGEST_FUTURE / 1000000);
    uint64_t *latest_plus_one = map_at(&f->latest_use, line);
    if (*latest_plus_one)
        f->next_use[*latest_plus_one - 1] = f->uses;
    PUSH(f->next_use, f->uses, NEVER);
    *latest_plus_one = f->uses;
}

uint32_t future_next_use(struct future *f, const void *asker, uint64_t use, uint64_t line) {
    if (f->state == KNOWN)
        return use < f->uses ? f->next_use[use] : NEVER;
    if (f->state == BEING_NOTED && !f->noted_by)
        f->noted_by = asker;
    if (f->noted_by == asker)
        note(f, line);
    return NEVER;
}
