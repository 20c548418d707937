/* Signals between threads, such as pthread_cancel sends. A thread takes one at its next system
 * call, or at once if it waits in one: that call is replaced by a signal to Valgrind's only thread.
 */
#include "threads.h"

static VexGuestAMD64State replaced;
static Bool is_replaced, has_real_timer;

static ULong bit_of(UInt signal) {
    return signal - 1 < 64 ? 1ull << (signal - 1) : 0;
}

/* What sigwait gets: the signal's number, which also stands first in its siginfo. */
static UInt told_to(const VexGuestAMD64State *waiter, UInt signal) {
    vki_siginfo_t *info = in_program(waiter->guest_RSI, sizeof *info, True);
    if (info)
        *info = (vki_siginfo_t){.si_signo = signal};
    return signal;
}

static Bool send(struct thread *t, UInt signal) {
    Bool waits = t->state != READY;
    if (waits && t->awaited_signals & bit_of(signal)) {
        thread_wake(t, told_to(&t->registers, signal));
        return answer(0);
    }
    t->signals |= bit_of(signal);
    t->turns_since_signal = 0;
    if (waits && bit_of(signal) & ~mask_of(t)) {
        /* A call on a file is made again anyway, as with SA_RESTART. */
        t->is_interrupted = t->state != ON_FILE;
        if (t->is_interrupted)
            t->registers.guest_RIP -= SYSCALL_BYTES;
        thread_wake(t, 0);
    }
    return answer(0);
}

/* The kernel knows the one thread by the process's id. */
static Bool send_to_thread(Int id, UInt signal, ULong *id_register) {
    struct thread *t = thread_with(id);
    if (!t)
        return answer(-VKI_ESRCH);
    if (t != running || bit_of(signal) & mask_of(t))
        return send(t, signal);
    *id_register = VG_(getpid)();
    return False;
}

static Bool send_to_process(Int id, UInt signal) {
    if (id != VG_(getpid)() || thread_count == 1 || !(bit_of(signal) & mask_of(running)))
        return False;
    for (UInt i = 0; i < thread_count; i++)
        if (bit_of(signal) & (threads[i]->awaited_signals | ~mask_of(threads[i])))
            return send(threads[i], signal);
    return send(threads[0], signal);
}

static UInt take_one_of(ULong signals) {
    UInt signal = __builtin_ctzll(signals) + 1;
    running->signals &= ~bit_of(signal);
    return signal;
}

/* A timer's signal comes from the kernel, so a program that has one must wait there. */
static Bool wait_for(ULong signals, ULong deadline) {
    if (running->signals & signals)
        return answer(told_to(registers, take_one_of(running->signals & signals)));
    if (has_real_timer)
        return False;
    running->awaited_signals = signals;
    return thread_wait(ASLEEP, deadline, -VKI_EAGAIN);
}

Bool answer_signal_call(const struct call *call) {
    const ULong *argument = call->argument, *set;
    switch (call->number) {
    case __NR_tgkill:
        return send_to_thread(argument[1], argument[2], &registers->guest_RSI);
    case __NR_tkill:
        return send_to_thread(argument[0], argument[1], &registers->guest_RDI);
    case __NR_kill:
        return send_to_process(argument[0], argument[1]);
    case __NR_pause:
        return wait_for(0, FOREVER);
    case __NR_rt_sigtimedwait:
        set = in_program(argument[0], sizeof *set, False);
        return set && wait_for(*set, deadline_from(argument[2], False));
    case __NR_rt_sigsuspend:
        if (thread_count > 1)
            give_up("sigsuspend among threads");
        return False;
    case __NR_alarm:
    case __NR_setitimer:
    case __NR_timer_settime:
    case __NR_timerfd_settime:
        notice("real-timer", 1);
        has_real_timer = True;
        return False;
    default:
        return False;
    }
}

Bool replace_call_by_signal(void) {
    running->awaited_signals = 0;
    if (!running->signals || !(running->signals & ~mask_of(running)))
        return False;
    replaced = *registers;
    registers->guest_RAX = __NR_tgkill;
    registers->guest_RDI = registers->guest_RSI = VG_(getpid)();
    registers->guest_RDX = take_one_of(running->signals & ~mask_of(running));
    return is_replaced = True;
}

/* Valgrind calls the handler after this, and the handler returns to these registers. */
void signals_after_call(void) {
    if (!is_replaced)
        return;
    registers->guest_RDI = replaced.guest_RDI;
    registers->guest_RSI = replaced.guest_RSI;
    registers->guest_RDX = replaced.guest_RDX;
    registers->guest_RAX = running->is_interrupted ? (ULong)-VKI_EINTR : replaced.guest_RAX;
    if (!running->is_interrupted)
        registers->guest_RIP -= SYSCALL_BYTES;
    is_replaced = running->is_interrupted = False;
}
