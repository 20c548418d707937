#include "locals.h"

void locals_declare(struct locals *l, const struct description *word, uint32_t region) {
    uint64_t function = number_of(word, "function");
    while (l->function_count <= function)
        PUSH(l->ends, l->function_count, l->count);
    struct local local = {number_of(word, "offset"), number_of(word, "size"), region, 0, false};
    PUSH(l->all, l->count, local);
    l->ends[function] = l->count;
}

static void end(struct locals *l, uint32_t number, uint64_t low) {
    size_t at = locals_first_below(l, low);
    while (at < l->live_count && l->live[at].low == low && l->live[at].number != number)
        at++;
    if (at < l->live_count && l->live[at].low == low)
        for (l->live_count--; at < l->live_count; at++)
            l->live[at] = l->live[at + 1];
}

static void start(struct locals *l, uint32_t number, uint64_t low) {
    struct local *local = &l->all[number];
    if (!local->first_place)
        local->first_place = low;
    local->has_moved |= low != local->first_place;
    if (l->live_count == l->live_room)
        l->live = present(realloc(l->live, (l->live_room += l->live_room + 16) * sizeof *l->live));
    size_t at = l->live_count++;
    for (; at > 0 && l->live[at - 1].low <= low; at--)
        l->live[at] = l->live[at - 1];
    l->live[at] = (struct live_local){low, low + local->size, number, local->region};
}

void locals_change(struct locals *l, uint64_t function, uint64_t base, uint64_t ending,
                   uint64_t starting) {
    /* Another plan of the same recording may have asked for them. */
    if (function == 0 || function >= l->function_count)
        return;
    size_t first = l->ends[function - 1], last = l->ends[function];
    for (size_t i = first; ending && i < last; i++, ending >>= 1)
        if (ending & 1)
            end(l, i, base + l->all[i].offset);
    for (size_t i = first; starting && i < last; i++, starting >>= 1)
        if (starting & 1)
            start(l, i, base + l->all[i].offset);
}
