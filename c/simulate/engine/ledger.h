/* Named counters. A part registers those that it needs, and notes each thing that it counts beside
 * the event that caused it. Analyses then add the entries up by site, by variable or as they like,
 * so a new counter reaches every table without their knowing of it. */
#ifndef LEDGER_H
#define LEDGER_H

#include "support/names.h"
#include "trace/event.h"

typedef uint32_t counter;

/* Every event is one of these, so they need no entries. What goes to NO_COUNTER is dropped. */
enum { NO_COUNTER, FETCHES, READS, WRITES, BRANCHES, JUMPS };

struct ledger {
    struct names names;
    const struct event *event; /* the one being simulated */
    uint64_t serial;           /* which changes with it */
    struct entry {
        const struct event *event;
        uint16_t counter;
        uint8_t core; /* whose it is, which need not be the event's */
        uint32_t amount;
    } *entries;
    size_t count, room;
};

void ledger_init(struct ledger *ledger);
/* `part`, which may be NULL, goes before the name: "L2.evictions". One name is one counter. */
counter ledger_counter(struct ledger *ledger, const char *part, const char *name);
void ledger_grow(struct ledger *ledger);

static inline void ledger_add_for(struct ledger *ledger, unsigned core, counter counter,
                                  uint32_t amount) {
    if (counter == NO_COUNTER || !ledger->event->counted)
        return;
    if (ledger->count == ledger->room)
        ledger_grow(ledger);
    ledger->entries[ledger->count++] = (struct entry){ledger->event, counter, core, amount};
}

static inline void ledger_add(struct ledger *ledger, counter counter, uint32_t amount) {
    ledger_add_for(ledger, ledger->event->core, counter, amount);
}

static inline void tally(struct ledger *ledger, counter counter) {
    ledger_add(ledger, counter, 1);
}

/* The counter that an event adds to by happening at all. */
static inline counter counter_of(const struct event *event) {
    static const uint8_t by_kind[EVENT_KINDS] = {
        [READ] = READS,    [WRITE] = WRITES,    [MODIFY] = READS,
        [FETCH] = FETCHES, [BRANCH] = BRANCHES, [JUMP] = JUMPS,
    };
    return by_kind[event->kind] & -(event->counted & !event->unseen);
}

/* Some events, once the machine has run them, and what it counted meanwhile. */
struct batch {
    const struct event *events;
    size_t count;
    const struct ledger *ledger;
};

#define EACH_EVENT(e, batch)                                                                       \
    for (const struct event *e = (batch).events; e < (batch).events + (batch).count; e++)
#define EACH_ENTRY(n, batch)                                                                       \
    for (const struct entry *n = (batch).ledger->entries;                                          \
         n != (batch).ledger->entries + (batch).ledger->count; n++)

/* Prints a JSON object with a member for each counter. */
void ledger_print(const struct ledger *ledger, const char *name, const uint64_t *counts);

#endif
