/* The program's clocks are its core's: an instruction takes a nanosecond, and every run begins at
 * the same moment. So sleeps and timed waits end at the same point each time, and cost nothing. */
#include "threads.h"

#define BILLION 1000000000ull
#define BEGINNING (BILLION * BILLION) /* in September 2001 */

enum { PROCESS_CPU_TIME = 2, THREAD_CPU_TIME = 3, ABSOLUTE = 1 };

ULong deadline_from(Addr timespec, Bool is_absolute) {
    const struct vki_timespec *given = in_program(timespec, sizeof *given, False);
    if (!given || (ULong)given->tv_sec > 8 * BILLION)
        return FOREVER;
    ULong time = given->tv_sec * BILLION + given->tv_nsec % BILLION;
    return is_absolute ? VG_MAX(time, BEGINNING) - BEGINNING : now() + time;
}

/* As whole seconds, and then the rest in so many parts of a second. */
static Bool tell(Addr address, ULong time, ULong parts) {
    ULong *pair = in_program(address, 2 * sizeof *pair, True);
    if (pair)
        pair[0] = time / BILLION, pair[1] = time % BILLION / (BILLION / parts);
    return answer(pair || !address ? 0 : -VKI_EFAULT);
}

static ULong reading_of(Int clock) {
    if (clock == PROCESS_CPU_TIME)
        return instructions;
    return clock == THREAD_CPU_TIME || clock < 0 ? now() : BEGINNING + now();
}

Bool answer_time_call(const struct call *call) {
    ULong *seconds;
    switch (call->number) {
    case __NR_clock_gettime:
        return tell(call->argument[1], reading_of(call->argument[0]), BILLION);
    case __NR_gettimeofday:
        return tell(call->argument[0], BEGINNING + now(), 1000000);
    case __NR_time:
        if ((seconds = in_program(call->argument[0], sizeof *seconds, True)))
            *seconds = (BEGINNING + now()) / BILLION;
        return answer((BEGINNING + now()) / BILLION);
    case __NR_nanosleep:
        return thread_wait(ASLEEP, deadline_from(call->argument[0], False), 0);
    case __NR_clock_nanosleep:
        return thread_wait(ASLEEP, deadline_from(call->argument[2], call->argument[1] & ABSOLUTE),
                           0);
    default:
        return False;
    }
}
