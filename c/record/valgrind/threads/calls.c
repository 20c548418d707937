/* The system calls that make, end, place and block threads. */
#include "threads.h"

enum {
    CALL_clone3 = 435,
    CALL_rseq = 334,
    FUTEX_KINDS = 127,
    TIMED_OUT = 110,
    LARGEST_STACK = 64 << 20,
};

static void put_int(Addr address, Int value) {
    Int *word = in_program(address, sizeof *word, True);
    if (word)
        *word = value;
}

/* The C library maps a stack for itself, above a page that may not be touched. It keeps the
 * thread's own variables at its top. */
static void announce_stack(const struct thread *t, Addr top) {
    const NSegment *segment = VG_(am_find_nsegment)(top - 1);
    Addr low = segment ? VG_MAX(segment->start, top - LARGEST_STACK) : top;
    Addr high = VG_PGROUNDUP(VG_MAX(top, t->registers.guest_FS_CONST + 1));
    if (!in_program(low - 1, 1, False))
        mappings_announce(MAPPED_STACK, low, high - low, "");
    if (options.gated)
        gate_start_thread(t->slot, running->slot, low, top);
}

static Bool create(const struct call *call) {
    ULong flags = call->argument[0];
    struct thread *t = thread_create();
    t->registers = *registers;
    t->registers.guest_RIP = call->returns_to;
    t->registers.guest_RSP = call->argument[1];
    if (flags & VKI_CLONE_SETTLS)
        t->registers.guest_FS_CONST = call->argument[4];
    if (flags & VKI_CLONE_PARENT_SETTID)
        put_int(call->argument[2], id_of(t));
    if (flags & VKI_CLONE_CHILD_SETTID)
        put_int(call->argument[3], id_of(t));
    if (flags & VKI_CLONE_CHILD_CLEARTID)
        t->clears_at_exit = call->argument[3];
    notice("threads", 1);
    t->signal_mask = mask_of(running);
    announce_stack(t, call->argument[1]);
    thread_wake(t, 0);
    return answer(id_of(t));
}

/* The longest waiter first. */
static Long wake(Addr futex, UInt bits, UInt most) {
    for (UInt woken = 0;; woken++) {
        struct thread *first = NULL;
        for (UInt i = 0; i < thread_count; i++) {
            struct thread *t = threads[i];
            if (t->state == ON_FUTEX && t->futex == futex && t->futex_bits & bits &&
                (!first || t->queued < first->queued))
                first = t;
        }
        if (!first || woken == most)
            return woken;
        thread_wake(first, 0);
    }
}

static Bool futex(const struct call *call) {
    Addr address = call->argument[0];
    UInt kind = call->argument[1] & FUTEX_KINDS, value = call->argument[2];
    Bool has_bits = kind == VKI_FUTEX_WAIT_BITSET || kind == VKI_FUTEX_WAKE_BITSET;
    UInt bits = has_bits ? call->argument[5] : ~0u;
    const UInt *word = in_program(address, sizeof *word, False);
    if (kind == VKI_FUTEX_WAKE || kind == VKI_FUTEX_WAKE_BITSET)
        return answer(wake(address, bits, value));
    /* A waiter must expect to be woken without cause, so one that would be moved is woken. */
    if (kind == VKI_FUTEX_REQUEUE || kind == VKI_FUTEX_CMP_REQUEUE)
        return answer(wake(address, bits, ~0u));
    if (kind != VKI_FUTEX_WAIT && kind != VKI_FUTEX_WAIT_BITSET)
        give_up("locks that pass on priority");
    if (!word || *word != value)
        return answer(word ? -VKI_EAGAIN : -VKI_EFAULT);
    running->futex = address;
    running->futex_bits = bits;
    return thread_wait(ON_FUTEX, deadline_from(call->argument[3], has_bits), -TIMED_OUT);
}

/* The last one's call goes to the kernel, and ends the program. */
static Bool end_thread(void) {
    if (thread_count == 1)
        return False;
    put_int(running->clears_at_exit, 0);
    wake(running->clears_at_exit, ~0u, 1);
    if (options.gated)
        gate_end_thread(running->slot);
    locals_end_thread(running->slot);
    running->state = ENDED;
    return True;
}

static ULong all_cores(void) {
    return FOREVER >> (MOST_CORES - options.cores);
}

static Bool get_affinity(const struct call *call) {
    ULong *mask = in_program(call->argument[2], sizeof *mask, True);
    if (!mask || call->argument[1] < sizeof *mask)
        return answer(mask ? -VKI_EINVAL : -VKI_EFAULT);
    *mask = all_cores();
    return answer(sizeof *mask);
}

/* A thread moves only if its core is not among those allowed, and then to the lowest. */
static Bool set_affinity(const struct call *call) {
    struct thread *t = thread_with(call->argument[0]);
    const ULong *mask = in_program(call->argument[2], sizeof *mask, False);
    if (!t || !mask || !(*mask & all_cores()))
        return answer(t ? -VKI_EINVAL : -VKI_ESRCH);
    if (!(*mask >> t->core & 1))
        thread_move(t, __builtin_ctzll(*mask));
    return answer(0);
}

Bool answer_thread_call(const struct call *call) {
    switch (call->number) {
    case __NR_clone:
        return call->argument[0] & VKI_CLONE_THREAD && create(call);
    case CALL_clone3:
    case CALL_rseq:
        return answer(-VKI_ENOSYS);
    case __NR_exit:
        return end_thread();
    case __NR_futex:
        return futex(call);
    case __NR_gettid:
        return answer(id_of(running));
    case __NR_set_tid_address:
        running->clears_at_exit = call->argument[0];
        return answer(id_of(running));
    case __NR_set_robust_list:
        return answer(0);
    case __NR_sched_yield:
        thread_yield();
        return answer(0);
    case __NR_sched_getaffinity:
        return get_affinity(call);
    case __NR_sched_setaffinity:
        return set_affinity(call);
    case __NR_getcpu:
        put_int(call->argument[0], running->core);
        put_int(call->argument[1], 0);
        return answer(0);
    default:
        return False;
    }
}

/* Generated code calls this before each system call, and skips the call if it returns 1. */
ULong answer_system_call(VexGuestAMD64State *r, Addr returns_to) {
    struct call call = {
        r->guest_RAX,
        {r->guest_RDI, r->guest_RSI, r->guest_RDX, r->guest_R10, r->guest_R8, r->guest_R9},
        returns_to,
    };
    registers = r;
    if (options.guard)
        guard_scheduled_call(call.number, now());
    if (replace_call_by_signal())
        return 0;
    if (!answer_thread_call(&call) && !answer_time_call(&call) && !answer_signal_call(&call) &&
        !answer_file_call(&call))
        return 0;
    end_turn(r);
    return 1;
}
