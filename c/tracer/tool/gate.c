/* --function. The stack pointer tells when the outermost call is over, so recursion, tail calls
 * and longjmp need no special case. Each thread is inside or outside on its own. */
#include "tool.h"

#include "pub_tool_mallocfree.h"
#include "pub_tool_threadstate.h"

#define OUTSIDE (~(Addr)0)

Addr entry_stack_pointer = OUTSIDE;

Bool gate_is_entry(Addr address) {
    for (Int i = 0; i < options.functions; i++)
        if (options.function[i] == address)
            return True;
    return False;
}

void gate_enter(Addr stack_pointer) {
    if (entry_stack_pointer == OUTSIDE)
        entry_stack_pointer = stack_pointer;
    channel_set_counting(True);
}

void gate_leave(void) {
    entry_stack_pointer = OUTSIDE;
    channel_set_counting(False);
}

void gate_switch_thread(ThreadId thread, ULong blocks) {
    static Addr *parked; /* 0 for a thread that has not run yet */
    static ThreadId running;
    if (!parked)
        parked = VG_(calloc)("gate", VG_N_THREADS, sizeof *parked);
    parked[running] = entry_stack_pointer;
    running = thread;
    entry_stack_pointer = parked[thread] ? parked[thread] : OUTSIDE;
    channel_set_counting(entry_stack_pointer != OUTSIDE);
}
