/* Counts what the program does that the simulation does not model. At the end, each kind gets a
 * line in the log for each function that did it: "tracer: met KIND TIMES FUNCTION". */
#include "tool.h"

static struct notice {
    const HChar *kind, *function;
    ULong times;
    struct notice *next;
} *notices;

ULong *notice_counter(const HChar *kind, const HChar *function) {
    for (struct notice *known = notices; known; known = known->next)
        if (VG_STREQ(known->kind, kind) && VG_STREQ(known->function, function))
            return &known->times;
    struct notice *added = VG_(malloc)("notice", sizeof *added);
    *added = (struct notice){kind, VG_(strdup)("notice", function), 0, notices};
    notices = added;
    return &added->times;
}

void notice(const HChar *kind, ULong times) {
    *notice_counter(kind, "???") += times;
}

/* The counters stay, since generated code adds to them. */
void notices_forget(void) {
    for (struct notice *met = notices; met; met = met->next)
        met->times = 0;
}

void notices_print(void) {
    for (const struct notice *met = notices; met; met = met->next)
        if (met->times)
            VG_(umsg)("tracer: met %s %llu %s\n", met->kind, met->times, met->function);
}
