#include "ledger.h"

#include <stdio.h>

#include "support/json.h"

void ledger_init(struct ledger *ledger) {
    static const char *const first[] = {"", "Ir", "Dr", "Dw", "Bc", "Bi"};
    *ledger = (struct ledger){0};
    for (size_t i = 0; i < COUNT_OF(first); i++)
        ledger_counter(ledger, NULL, first[i]);
}

counter ledger_counter(struct ledger *ledger, const char *part, const char *name) {
    char whole[128];
    snprintf(whole, sizeof whole, "%s%s%s", part ? part : "", part ? "." : "", name);
    counter number = name_number(&ledger->names, whole);
    ledger->counts.width = ledger->by_core.width = ledger->names.count;
    return number;
}

void ledger_keep(struct ledger *ledger, unsigned core, counter counter, uint32_t amount) {
    if (counter == NO_COUNTER || !ledger->event->counted)
        return;
    table_at(&ledger->by_core, core)[counter] += amount;
    if (ledger->count == ledger->room) {
        ledger->room = 2 * ledger->room + 64;
        ledger->entries = present(realloc(ledger->entries, ledger->room * sizeof *ledger->entries));
    }
    ledger->entries[ledger->count++] = (struct entry){counter, core, amount};
}

void ledger_print(const struct ledger *ledger, const char *name, const uint64_t *counts) {
    json_open(name, '{');
    for (counter number = FETCHES; number < ledger->names.count; number++)
        json_number(ledger->names.text[number], counts[number]);
    json_close('}');
}
