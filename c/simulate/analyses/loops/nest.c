/* Learns a nest's offsets and trips, and holds every access to them. */
#include "nest.h"

bool stream_take(struct stream *s, uint64_t address, const uint64_t *index) {
    uint64_t expected = s->event.address;
    int new_in = -1;
    for (unsigned loop = 0; loop <= s->loop; loop++) {
        if (index[loop] >= MOST_TRIPS)
            return false;
        for (; s->known[loop] <= index[loop]; new_in = loop)
            PUSH(s->offsets[loop], s->known[loop], 0);
        expected += s->offsets[loop][index[loop]];
    }
    s->count++;
    s->low = MIN(s->low, address), s->high = MAX(s->high, address + s->event.size);
    if (address == expected)
        return true;
    if (new_in < 0)
        return false;
    s->offsets[new_in][index[new_in]] = address - expected;
    return s->moves = s->moves_with[new_in] = true;
}

/* Only the streams that move can tell. Without optimisation, a loop's counter is read once more
 * than the loop goes round. */
bool nest_find_trips(struct nest *nest) {
    memset(nest->trips, 0, sizeof nest->trips);
    EACH_STREAM(s, nest) {
        for (unsigned loop = 0; loop <= s->loop; loop++)
            nest->trips[loop] = MAX(nest->trips[loop], s->moves ? s->known[loop] : 1);
    }
    EACH_STREAM(s, nest) {
        uint64_t iterations = 1;
        for (unsigned loop = 0; loop <= s->loop; loop++)
            if (__builtin_mul_overflow(iterations, nest->trips[loop], &iterations))
                return false;
        if (s->moves && s->count != iterations)
            return false;
    }
    return true;
}
