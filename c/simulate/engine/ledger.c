#include "ledger.h"

#include <stdio.h>

#include "support/json.h"

void ledger_init(struct ledger *ledger) {
    static const char *const first[] = {"", "Ir", "Dr", "Dw", "Bc", "Bi"};
    *ledger = (struct ledger){0};
    for (size_t i = 0; i < COUNT_OF(first); i++)
        ledger_counter(ledger, NULL, first[i]);
    ledger_grow(ledger);
}

counter ledger_counter(struct ledger *ledger, const char *part, const char *name) {
    char whole[128];
    snprintf(whole, sizeof whole, "%s%s%s", part ? part : "", part ? "." : "", name);
    return name_number(&ledger->names, whole);
}

void ledger_grow(struct ledger *ledger) {
    ledger->room = 2 * ledger->room + 64;
    ledger->entries = present(realloc(ledger->entries, ledger->room * sizeof *ledger->entries));
}

void ledger_print(const struct ledger *ledger, const char *name, const uint64_t *counts) {
    json_open(name, '{');
    for (counter each = FETCHES; each < ledger->names.count; each++)
        json_number(ledger->names.text[each], counts[each]);
    json_close('}');
}
