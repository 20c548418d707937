/* tage:KIB (Seznec and Michaud, 2006): tables of tagged counters, each looked up with a longer
 * history than the one before. The longest history that has been seen before gives the guess. A
 * mispredict makes an entry with a longer history still, so a branch uses only what it needs. */
#include "history.h"

enum { TABLES = 12, TAG_BITS = 12, COUNTER_BITS = 3, ENTRY_BITS = TAG_BITS + COUNTER_BITS + 1 };
enum { BASE_BITS = 2, TRUST_BITS = 5, CROWDING_BITS = 10 };
static const unsigned LENGTHS[TABLES] = {4, 7, 12, 20, 32, 52, 84, 136, 220, 360, 600, 1000};

/* Counters are signed, and say taken from 0 up. */
struct entry {
    uint16_t tag;
    int8_t counter;
    bool useful;
};

struct tage {
    int8_t *base;
    struct entry *entries;
    uint64_t base_size, size;
    int8_t trust_new;
    int crowding;
    struct window windows[TABLES];
    struct history history;
    /* These pass from predict to update. */
    struct entry *slots[TABLES];
    uint16_t tags[TABLES];
    int provider;
    int8_t *first, *second;
    bool guess;
};

static void nudge(int8_t *counter, bool up, int bits) {
    int most = (1 << (bits - 1)) - 1;
    *counter = up ? MIN(*counter + 1, most) : MAX(*counter - 1, -most - 1);
}

static bool is_weak(int counter) {
    return counter == 0 || counter == -1;
}

static uint64_t place(uint64_t hash, uint64_t size) {
    return (hash >> 32) * size >> 32;
}

static void *make(const unsigned *numbers, uint64_t *bits) {
    NEW(struct tage, t);
    uint64_t budget = numbers[0] * 8192;
    unsigned longest = MIN(LENGTHS[TABLES - 1], 200 * numbers[0]);
    for (int i = 0; i < TABLES; i++)
        t->windows[i] = window_new(MIN(LENGTHS[i], longest));
    t->base_size = budget / 16 / BASE_BITS;
    uint64_t others = t->base_size * BASE_BITS + longest * DIGIT_BITS + TRUST_BITS + CROWDING_BITS;
    t->size = (budget - others) / ENTRY_BITS;
    ZEROED(t->base, t->base_size);
    ZEROED(t->entries, t->size);
    *bits += others + t->size * ENTRY_BITS;
    return t;
}

static bool predict(void *state, uint64_t address, uint64_t target) {
    struct tage *t = state;
    uint64_t who = address * MIXER;
    t->first = t->second = &t->base[place(who, t->base_size)];
    t->provider = -1;
    for (int i = 0; i < TABLES; i++) {
        uint64_t hash = (history_hash(&t->history, t->windows[i]) ^ (who + i)) * MIXER;
        t->slots[i] = &t->entries[place(hash, t->size)];
        t->tags[i] = low_bits(hash >> 20, TAG_BITS);
        if (t->slots[i]->tag == t->tags[i]) {
            t->second = t->first;
            t->first = &t->slots[i]->counter;
            t->provider = i;
        }
    }
    return t->guess = *(is_weak(*t->first) && t->trust_new < 0 ? t->second : t->first) >= 0;
}

static void allocate(struct tage *t, bool taken) {
    for (int i = t->provider + 1, made = 0; i < TABLES && made < 2; i++)
        if (t->slots[i]->useful) {
            t->crowding++;
        } else {
            *t->slots[i] = (struct entry){t->tags[i], taken ? 0 : -1, false};
            t->crowding = MAX(t->crowding - 1, 0);
            made++, i++;
        }
    if (t->crowding >= (1 << CROWDING_BITS) - TABLES) {
        t->crowding = 0;
        for (uint64_t i = 0; i < t->size; i++)
            t->entries[i].useful = false;
    }
}

static void update(void *state, uint64_t address, bool taken) {
    struct tage *t = state;
    bool first_right = (*t->first >= 0) == taken, second_right = (*t->second >= 0) == taken;
    if (is_weak(*t->first) && first_right != second_right)
        nudge(&t->trust_new, first_right, TRUST_BITS);
    if (first_right && !second_right)
        t->slots[t->provider]->useful = true;
    nudge(t->first, taken, t->provider < 0 ? BASE_BITS : COUNTER_BITS);
    if (!first_right && t->guess != taken)
        allocate(t, taken);
    history_push(&t->history, address, taken);
}

PREDICTOR(tage);
