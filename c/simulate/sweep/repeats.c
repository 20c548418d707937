#include "repeats.h"

#include "support/map.h"

enum {
    FEWEST_SAVED = 24, /* touches; finding and starting a repeat costs about as much */
    PATIENCE = 1 << 14,
    REST =
        1 << 19, /* touches that go unsearched when patience runs out, as on a table's look-ups */
};

static size_t alike(const touch *one, const touch *other, const touch *end) {
    const touch *start = other;
    while (other < end && *one == *other)
        one++, other++;
    return other - start;
}

struct repeat find_repeat(struct repeat_finder *f, const touch *touches, size_t count) {
    const touch *end = touches + count;
    for (const touch *t = touches; f->fruitless < PATIENCE && t + 1 < end; t++) {
        const touch **latest = &f->latest[(t[0] * 3 + t[1]) * GOLDEN_RATIO >> 56], *first = *latest;
        *latest = t;
        /* An entry may be left from earlier touches, and a round must not end within an access. */
        if (first < touches || first >= t || t[-1] & CONTINUED)
            continue;
        size_t length = t - first;
        if (2 * length > (size_t)(end - t) || first[length - 1] != t[length - 1])
            continue;
        size_t rounds = MIN(alike(first, t, end), LONGEST_REPEAT) / length;
        if (rounds > 1 && (rounds - 1) * length >= FEWEST_SAVED) {
            f->fruitless = 0;
            return (struct repeat){t - touches, length, rounds};
        }
    }
    f->fruitless = f->fruitless < PATIENCE + REST ? f->fruitless + count : 0;
    return (struct repeat){.lead = count};
}
