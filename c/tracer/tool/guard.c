/* --guard: stops graded code that would do work unseen, and says where. */
#include "tool.h"

#include "pub_tool_stacktrace.h"
#include "pub_tool_threadstate.h"
#include "pub_tool_vki.h"
#include "pub_tool_vkiscnums.h"

#include "../../guard/system_calls.h"

enum { MOST_IDLE_SECONDS = 600 };

void guard_refuse(const HChar *what, UWord number) {
    VG_(umsg)("tracer: refused %s %lu\n", what, number);
    VG_(get_and_pp_StackTrace)(VG_(get_running_tid)(), 12);
    VG_(exit)(1);
}

static Bool is_listed(UInt number) {
#define IS(name, listed) number == listed ||
    return GRADED_CALLS(IS) False;
}

/* The kernel's own copying is not traced, so it must not move a function's data for it. Nor may
 * new code appear, since the rules on instructions read the program's file. */
void guard_system_call(UInt number, const UWord *arguments) {
    Bool in_function = options.functions && counting;
    Bool reads = number == CALL_read || number == CALL_readv || number == CALL_lseek;
    Bool writes = number == CALL_write || number == CALL_writev;
    Bool ends = number == CALL_exit || number == CALL_exit_group;
    Bool maps = number == CALL_mmap || number == CALL_mprotect;
    if (!is_listed(number) || (in_function && (reads || ends)) ||
        (writes && (UInt)arguments[0] != 1 && (UInt)arguments[0] != 2) ||
        (number == CALL_close && (UInt)arguments[0] > 2) ||
        (maps && arguments[2] & VKI_PROT_EXEC) ||
        (number == CALL_mmap && !(arguments[3] & VKI_MAP_ANONYMOUS)))
        guard_refuse("system call", number);
    /* The sandbox reports a status of 137 and a death by signal 9 alike. */
    if (ends)
        VG_(umsg)("tracer: exiting\n");
}

/* Any of these that the scheduler leaves to the kernel is still refused above. It opens only the
 * list of cores. Threads that chose their own cores could all take one, and share nothing. */
static Bool is_for_threads(ULong number) {
    enum { CLONE3 = 435 };
    return number == __NR_clone || number == CLONE3 || number == __NR_futex ||
           number == __NR_sched_yield || number == __NR_sched_getaffinity ||
           number == __NR_getcpu || number == __NR_nanosleep || number == __NR_clock_nanosleep ||
           number == __NR_openat || (number == __NR_sched_setaffinity && !counting);
}

/* With --cores, this sees each call before the scheduler may answer it. A sleep costs no
 * instructions, so it needs a limit of its own. `time` is in nanoseconds, and an instruction takes
 * one. */
void guard_scheduled_call(ULong number, ULong time) {
    if (!is_listed(number) && !is_for_threads(number))
        guard_refuse("system call", number);
    if (time > instructions + MOST_IDLE_SECONDS * 1000000000ull)
        guard_refuse("sleep", MOST_IDLE_SECONDS);
}

/* Code that ignores malloc's NULL goes on to crash, and the limit on memory is the cause. */
void guard_failed_call(UInt number) {
    static Bool said;
    if (number == CALL_mmap && !said) {
        VG_(umsg)("tracer: denied memory\n");
        said = True;
    }
}
