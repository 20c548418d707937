#include "branch_sample.h"

void sample_init(struct branch_sample *sample) {
    ZEROED(sample->open.each, STRETCH_LENGTH);
}

/* `count` if it is not among them. */
static size_t rank_of(const struct leaders *leaders, uint64_t address) {
    size_t rank = 0;
    while (rank < leaders->count && leaders->addresses[rank] != address)
        rank++;
    return rank;
}

void leaders_offer(struct leaders *l, uint64_t address, uint64_t mispredicts) {
    if (l->count == MOST_LEADERS && mispredicts <= l->mispredicts[MOST_LEADERS - 1])
        return;
    size_t at = rank_of(l, address);
    if (at < l->count && mispredicts <= l->mispredicts[at])
        return;
    if (at == l->count)
        at = (l->count = MIN(l->count + 1, MOST_LEADERS)) - 1;
    for (; at > 0 && l->mispredicts[at - 1] < mispredicts; at--)
        l->addresses[at] = l->addresses[at - 1], l->mispredicts[at] = l->mispredicts[at - 1];
    l->addresses[at] = address, l->mispredicts[at] = mispredicts;
}

static uint64_t mispredicts_in(const struct stretch *stretch, uint64_t address) {
    size_t rank = rank_of(&stretch->leaders, address);
    return rank < stretch->leaders.count ? stretch->mispredicts[rank] : 0;
}

/* Down to a power of four. Exact counts would pick the stretches where the predictor was unlucky.
 */
static uint64_t roughly(uint64_t count) {
    return count ? 1ull << ((63 - __builtin_clzll(count)) & ~1) : 0;
}

/* A stretch is worth its share of each leader's mispredicts, and the costlier leaders weigh more.
 * Of equals, the last goes. */
static struct stretch *least_telling(struct branch_sample *sample, const struct leaders *leaders) {
    double worth[STRETCHES + 1] = {0};
    for (size_t rank = 0; rank < leaders->count; rank++) {
        uint64_t held[STRETCHES + 1], all = 0;
        for (size_t i = 0; i <= STRETCHES; i++)
            all += held[i] = roughly(mispredicts_in(&sample->kept[i], leaders->addresses[rank]));
        for (size_t i = 0; i <= STRETCHES; i++)
            worth[i] += held[i] / (all + 16.0) / (rank + 4);
    }
    size_t least = STRETCHES;
    for (size_t i = STRETCHES; i-- > 0;)
        if (worth[i] < worth[least])
            least = i;
    return &sample->kept[least];
}

void sample_close_stretch(struct branch_sample *sample, struct leaders leaders) {
    struct stretch *open = &sample->open;
    open->leaders = leaders;
    for (const struct execution *x = open->each; x < open->each + open->count; x++)
        if (x->mispredicted)
            open->mispredicts[rank_of(&leaders, x->address)]++;
    sample->seen += sample->open.count;
    sample->kept[sample->kept_count] = sample->open;
    sample->open = (struct stretch){.number = sample->open.number + 1};
    if (sample->kept_count < STRETCHES) {
        sample->kept_count++;
        sample_init(sample);
        return;
    }
    struct stretch *dropped = least_telling(sample, &leaders);
    sample->open.each = dropped->each;
    *dropped = sample->kept[STRETCHES];
}

static int earliest_first(const void *one, const void *other) {
    const struct stretch *a = one, *b = other;
    return (a->number > b->number) - (a->number < b->number);
}

void sample_finish(struct branch_sample *sample, struct leaders leaders) {
    if (sample->open.count)
        sample_close_stretch(sample, leaders);
    qsort(sample->kept, sample->kept_count, sizeof *sample->kept, earliest_first);
}
