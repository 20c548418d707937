/* Counts what the program does that the simulation does not model. At the end, each kind gets a
 * line in the log for each function that did it: "tracer: met KIND TIMES FUNCTION". */
#include "tool.h"

static struct notice {
    const HChar *kind, *function;
    ULong times;
    struct notice *next;
} *notices;

static struct notice *find(const HChar *kind, const HChar *function) {
    for (struct notice *each = notices; each; each = each->next)
        if (VG_STREQ(each->kind, kind) && VG_STREQ(each->function, function))
            return each;
    struct notice *added = VG_(malloc)("notice", sizeof *added);
    *added = (struct notice){kind, VG_(strdup)("notice", function), 0, notices};
    return notices = added;
}

/* For generated code to add to. */
ULong *notice_counter(const HChar *kind, Addr address) {
    return &find(kind, function_at(address))->times;
}

void notice(const HChar *kind, ULong times) {
    find(kind, "???")->times += times;
}

/* Here `subject` stands in the function's place. */
Bool notice_first_time(const HChar *kind, const HChar *subject) {
    return find(kind, subject)->times++ == 0;
}

void notices_print(void) {
    for (const struct notice *each = notices; each; each = each->next)
        if (each->times)
            VG_(umsg)("tracer: met %s %llu %s\n", each->kind, each->times, each->function);
}
