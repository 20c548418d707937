/* Files that concern threads: those that say how many cores there are, and pipes and the like that
 * the program made itself, where a thread may wait for another. The kernel would block them all.
 * Any other file is left to the kernel, and takes no time. */
#include "threads.h"

extern Int VG_(fcntl)(Int descriptor, Int command, Addr argument);

enum {
    MOST_DESCRIPTORS = 4096,
    CORE_LIST = 1 << 20, /* a descriptor that the kernel never gives */
    PIPE_BUFFER = 4096,  /* a pipe that has room at all has room for this much */
    CAN_READ = 1,
    CAN_WRITE = 4,
    MESSAGE_DONT_WAIT = 0x40,
    RANDOM_DONT_WAIT = 1,
};

static Bool is_own[MOST_DESCRIPTORS], core_list_was_read, has_listened;

static Bool path_is(Addr path, const HChar *wanted) {
    SizeT size = VG_(strlen)(wanted) + 1;
    return in_program(path, size, False) && VG_(memcmp)((void *)path, wanted, size) == 0;
}

static Bool open_file(Addr path) {
    if (path_is(path, "/dev/urandom") || path_is(path, "/dev/random"))
        notice("randomness", 1);
    core_list_was_read = False;
    return (path_is(path, "/sys/devices/system/cpu/online") ||
            path_is(path, "/sys/devices/system/cpu/possible")) &&
           answer(CORE_LIST);
}

static Bool use_core_list(const struct call *call) {
    HChar text[16], *into = in_program(call->argument[1], sizeof text, True);
    if (call->number != __NR_read || !into || core_list_was_read)
        return answer(call->number == __NR_read || call->number == __NR_close ? 0 : -VKI_EBADF);
    core_list_was_read = True;
    SizeT length = VG_MIN(VG_(sprintf)(text, "0-%d\n", options.cores - 1), call->argument[2]);
    VG_(memcpy)(into, text, length);
    return answer(length);
}

static Bool is_ready(Int descriptor, Short events) {
    return sr_Res(VG_(poll)(&(struct vki_pollfd){descriptor, events, 0}, 1, 0)) != 0;
}

static Bool can_read(const VexGuestAMD64State *r) {
    return is_ready(r->guest_RDI, CAN_READ);
}

static Bool can_write(const VexGuestAMD64State *r) {
    return is_ready(r->guest_RDI, CAN_WRITE);
}

static Bool any_is_ready(const VexGuestAMD64State *r) {
    struct vki_pollfd *list = in_program(r->guest_RDI, r->guest_RSI * sizeof *list, True);
    return r->guest_RSI > 0 && (!list || sr_Res(VG_(poll)(list, r->guest_RSI, 0)) != 0);
}

static Bool would_block(ULong descriptor) {
    return descriptor < MOST_DESCRIPTORS && is_own[descriptor] &&
           !(VG_(fcntl)(descriptor, VKI_F_GETFL, 0) & VKI_O_NONBLOCK);
}

/* If it can go on now, the kernel takes the call. A call that times out gives 0. */
static Bool wait_unless(Bool (*can_go_on)(const VexGuestAMD64State *), ULong deadline) {
    deadline = running->deadline ? running->deadline : deadline;
    running->deadline = 0;
    if (can_go_on(registers))
        return False;
    if (now() >= deadline)
        return answer(0);
    running->can_go_on = can_go_on;
    running->deadline = deadline;
    return thread_wait(ON_FILE, deadline, 0);
}

/* A long write blocks in its middle, so it is made here, a piece at a time. */
static Bool write_in_pieces(const struct call *call) {
    const HChar *bytes = (const HChar *)call->argument[1];
    ULong length = call->argument[2];
    while (running->written < length) {
        if (wait_unless(can_write, FOREVER))
            return True;
        Int piece = VG_MIN(length - running->written, (ULong)PIPE_BUFFER);
        Int done = VG_(write)(call->argument[0], bytes + running->written, piece);
        if (done <= 0)
            break;
        running->written += done;
    }
    length = running->written;
    running->written = 0;
    return length > 0 && answer(length);
}

static ULong in_milliseconds(Int timeout) {
    return timeout < 0 ? FOREVER : now() + timeout * 1000000ull;
}

/* One that also watches a file from outside, such as standard input, may wait for the world. */
static Bool poll(const struct call *call, ULong deadline) {
    const struct vki_pollfd *list = in_program(call->argument[0], call->argument[1] * 8, False);
    Bool any_own = call->argument[1] == 0;
    for (ULong i = 0; list && i < call->argument[1]; i++)
        any_own |= (UInt)list[i].fd < MOST_DESCRIPTORS && is_own[list[i].fd];
    return any_own && wait_unless(any_is_ready, deadline);
}

/* Whether `test` holds for a descriptor in the sets to read or to write of a call of select. */
static Bool any_selected(const VexGuestAMD64State *r, Bool (*test)(Int, Short)) {
    Int count = r->guest_RDI;
    for (Int writing = 0; writing < 2; writing++) {
        const UChar *set =
            in_program(writing ? r->guest_RDX : r->guest_RSI, (count + 7) / 8, False);
        for (Int each = 0; set && each < count; each++)
            if (set[each / 8] >> each % 8 & 1 && test(each, writing ? CAN_WRITE : CAN_READ))
                return True;
    }
    return False;
}

static Bool is_own_file(Int descriptor, Short events) {
    return descriptor < MOST_DESCRIPTORS && is_own[descriptor];
}

static Bool can_select(const VexGuestAMD64State *r) {
    return any_selected(r, is_ready);
}

static Bool select(const struct call *call) {
    Int count = call->argument[0];
    if (count > 0 && !any_selected(registers, is_own_file))
        return False;
    if (!wait_unless(can_select, deadline_from(call->argument[4], False)))
        return False;
    /* Unless it waits, it has timed out, which leaves the sets empty. */
    for (Int at = 1; at <= 3 && running->state == READY; at++) {
        void *set = in_program(call->argument[at], (count + 7) / 8, True);
        if (set)
            VG_(memset)(set, 0, (count + 7) / 8);
    }
    return True;
}

Bool answer_file_call(const struct call *call) {
    const ULong *argument = call->argument;
    files_may_be_ready = True;
    switch (call->number) {
    case __NR_open:
        return open_file(argument[0]);
    case __NR_openat:
        return open_file(argument[1]);
    case __NR_poll:
        return poll(call, in_milliseconds(argument[2]));
    case __NR_ppoll:
        return poll(call, deadline_from(argument[2], False));
    case __NR_pselect6:
        return select(call);
    case __NR_epoll_wait:
    case __NR_epoll_pwait:
        return wait_unless(can_read, in_milliseconds(argument[3]));
    case __NR_getrandom:
        /* malloc takes eight bytes in this way, and they change nothing that it does. */
        if (argument[1] != 8 || argument[2] != RANDOM_DONT_WAIT)
            notice("randomness", 1);
        return False;
    case __NR_close:
    case __NR_fstat:
    case __NR_newfstatat:
        return (Int)argument[0] == CORE_LIST && use_core_list(call);
    case __NR_read:
    case __NR_readv:
        if ((Int)argument[0] == CORE_LIST)
            return use_core_list(call);
        return would_block(argument[0]) && wait_unless(can_read, FOREVER);
    case __NR_accept:
    case __NR_accept4:
        return would_block(argument[0]) && wait_unless(can_read, FOREVER);
    case __NR_recvmsg:
        return !(argument[2] & MESSAGE_DONT_WAIT) && would_block(argument[0]) &&
               wait_unless(can_read, FOREVER);
    case __NR_recvfrom:
        return !(argument[3] & MESSAGE_DONT_WAIT) && would_block(argument[0]) &&
               wait_unless(can_read, FOREVER);
    case __NR_write:
        if (argument[2] > PIPE_BUFFER && would_block(argument[0]))
            return write_in_pieces(call);
        /* fall through */
    case __NR_writev:
    case __NR_sendto:
        return would_block(argument[0]) && wait_unless(can_write, FOREVER);
    default:
        return False;
    }
}

static void set_own(ULong descriptor, Bool own) {
    if (descriptor < MOST_DESCRIPTORS)
        is_own[descriptor] = own;
}

void threads_after_call(UInt number, const UWord *arguments, UWord result) {
    signals_after_call();
    if (number == __NR_pipe || number == __NR_pipe2 || number == __NR_socketpair) {
        const Int *ends = (const Int *)arguments[number == __NR_socketpair ? 3 : 0];
        set_own(ends[0], True), set_own(ends[1], True);
    } else if (number == __NR_eventfd || number == __NR_eventfd2 || number == __NR_accept ||
               number == __NR_accept4) {
        set_own(result, True);
    } else if (number == __NR_listen || (number == __NR_connect && has_listened)) {
        set_own(arguments[0], has_listened = True);
    } else if (number == __NR_dup || number == __NR_dup2 || number == __NR_dup3) {
        set_own(result, arguments[0] < MOST_DESCRIPTORS && is_own[arguments[0]]);
    } else if (number == __NR_close) {
        set_own(arguments[0], False);
    }
}
