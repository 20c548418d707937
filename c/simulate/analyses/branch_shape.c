/* What a suspect's own outcomes look like, whatever any predictor makes of them. */
#include "branch_trials.h"

#include "support/json.h"
#include "support/map.h"

enum { STRIP_LENGTH = 72, CONVINCING_CHANGES = 64, MOST_TARGETS = 1 << 12 };

/* Some of a suspect's executions, between which the sample has no gap. */
struct span {
    const struct execution **each;
    size_t count;
};

/* The spans lie end to end in `room`. */
static size_t gather(struct suspect *s, const struct branch_sample *sample,
                     const struct execution **room, struct span *spans) {
    size_t count = 0;
    EACH_EXECUTION(x, sample) {
        if (x == stretch->each && (count == 0 || stretch->number != stretch[-1].number + 1))
            spans[count++] = (struct span){room + s->count, 0};
        if (is_of(s, x) && x->counted)
            room[s->count++] = x, spans[count - 1].count++;
    }
    return count;
}

/* The least shift that lays the outcomes on themselves (Knuth, Morris and Pratt), or 0. A short
 * overlap may be chance, so it must hold two periods or many changes. */
static size_t period_of(struct span span) {
    if (span.count < 2)
        return 0;
    uint32_t *overlaps;
    ZEROED(overlaps, span.count);
    size_t overlap = 0, changes = 0;
    for (size_t i = 1; i < span.count; i++) {
        while (overlap && span.each[i]->outcome != span.each[overlap]->outcome)
            overlap = overlaps[overlap - 1];
        overlaps[i] = overlap += span.each[i]->outcome == span.each[overlap]->outcome;
    }
    free(overlaps);
    for (size_t i = 1; i < overlap; i++)
        changes += span.each[i]->outcome != span.each[i - 1]->outcome;
    size_t period = span.count - overlap;
    return changes >= CONVINCING_CHANGES || (changes >= 4 && overlap >= 2 * period) ? period : 0;
}

/* The period comes from the middle of the longest span, and is then checked on all of them. */
static void print_period(struct suspect *s, const struct span *spans, size_t count) {
    struct span longest = spans[0];
    for (size_t i = 0; i < count; i++)
        if (spans[i].count > longest.count)
            longest = spans[i];
    size_t margin = longest.count / 16;
    s->period = period_of((struct span){longest.each + margin, longest.count - 2 * margin});
    uint64_t checked = 0, mispredicts = 0, breaks = 0;
    for (const struct span *span = spans; s->period && span < spans + count; span++)
        for (size_t i = s->period; i < span->count; i++) {
            checked++;
            mispredicts += span->each[i]->mispredicted;
            breaks += span->each[i]->outcome != span->each[i - s->period]->outcome;
        }
    json_numbers("period", (uint64_t[]){s->period, checked, mispredicts, breaks}, 4);
}

/* Around its middle mispredict, which is more typical than its first. */
static void print_strip(const struct suspect *s, const struct span *spans, size_t count) {
    uint64_t to_pass = s->score.all / 2;
    json_open("strip", '[');
    for (const struct span *span = spans; span < spans + count; span++)
        for (size_t at = 0; at < span->count; at++) {
            if (!span->each[at]->mispredicted || to_pass-- != 0)
                continue;
            size_t end = MIN(MAX(at + STRIP_LENGTH * 3 / 4, STRIP_LENGTH), span->count);
            for (size_t i = end - MIN(end, STRIP_LENGTH); i < end; i++)
                JSON_ROW(span->each[i]->outcome, span->each[i]->mispredicted);
        }
    json_close(']');
}

void describe_suspect(struct suspect *s, const struct branch_sample *sample) {
    static const struct execution *executions[STRETCHES * STRETCH_LENGTH];
    struct span spans[STRETCHES] = {{executions, 0}};
    size_t count = gather(s, sample, executions, spans);
    json_number("sampled", s->count);
    print_period(s, spans, count);
    struct map outcomes = {0};
    for (size_t i = 0; i < s->count; i++) {
        score(s, executions[i], executions[i]->mispredicted);
        if (outcomes.used < MOST_TARGETS)
            map_at(&outcomes, executions[i]->outcome);
    }
    json_number("different_outcomes", outcomes.used);
    json_numbers("score", (uint64_t[]){s->score.all, s->score.late, s->score.early}, 3);
    print_strip(s, spans, count);
}
