/* A Valgrind tool that only records. It follows cachegrind's rules for what an access is, so
 * that the simulator can give cachegrind's counts. */
#ifndef TOOL_H
#define TOOL_H

#include "pub_tool_basics.h"
#include "pub_tool_libcassert.h"
#include "pub_tool_libcbase.h"
#include "pub_tool_libcprint.h"
#include "pub_tool_tooliface.h"

#include "../trace.h"

/* options.c */
enum { MOST_FUNCTIONS = 64 };
struct options {
    Int descriptor;
    Bool fetches; /* record instructions and branches too */
    Bool sites;   /* name each instruction's file, line and function */
    Bool guard;   /* see guard.c */
    Long most_instructions;
    Addr linked_entry;
    Addr function[MOST_FUNCTIONS];
    Int functions;
};
extern struct options options;
Bool take_option(const HChar *argument);

/* channel.c. Generated code appends at `cursor`, and tests for room once a block. */
enum { MOST_BLOCK_RECORDS = 4096 };
extern record *cursor;
extern record *const nearly_full;
extern ULong instructions;
extern Bool counting;
void channel_open(void);
void channel_flush(void);
void channel_set_counting(Bool on);
void channel_send(enum frame_type type, const ULong *words, UInt count);
void channel_close(void);
void channel_abandon(ThreadId);

/* gate.c: counts from the chosen function's entry until the stack is above that call again. */
extern Addr entry_stack_pointer;
Bool gate_is_entry(Addr address);
void gate_enter(Addr stack_pointer);
void gate_leave(void);
void gate_switch_thread(ThreadId thread, ULong blocks);

/* guard.c */
void guard_refuse(const HChar *what, UWord number);
void guard_system_call(UInt number, const UWord *arguments);
void guard_failed_call(UInt number);

/* sites.c */
void site_announce(Addr address);

/* instrument.c */
IRSB *instrument(VgCallbackClosure *closure, IRSB *in, const VexGuestLayout *layout,
                 const VexGuestExtents *extents, const VexArchInfo *host, IRType guest_word,
                 IRType host_word);

#endif
