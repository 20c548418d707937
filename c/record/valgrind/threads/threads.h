/* --cores: the tool runs the program's threads itself, so that they repeat exactly.
 *
 * Valgrind and the kernel see one thread. Each of the program's is a set of registers, and a turn
 * ends by putting another set in their place. The system calls that make, end and block threads
 * are answered here, and never reach the kernel.
 *
 * Each core has a clock that counts its instructions, and the core that is farthest behind runs
 * next. It may get a little ahead of the others, but not to do an atomic instruction or a system
 * call. So those happen in the order of the clocks (Olszewski and others, 2009), and the simulator
 * can merge all accesses by time. */
#pragma once

#include "record/valgrind/locals.h"
#include "record/valgrind/tool.h"

#include "libvex_guest_amd64.h"

#define FOREVER (~0ull)

enum { SYSCALL_BYTES = 2 };

struct thread {
    VexGuestAMD64State registers; /* while it is not running */
    UInt slot;                    /* from 1; a later thread may have it again */
    UInt number;                  /* in order of creation, from 0 */
    UInt core;
    enum { READY, ASLEEP, ON_FUTEX, ON_FILE, ENDED } state;
    ULong ready_at; /* when it became ready, or when its wait times out */
    ULong queued;   /* its place among the threads of its core */
    ULong ran_since;
    Bool has_run, has_waited;

    Addr futex, clears_at_exit;
    UInt futex_bits;
    /* A call that waits for a file is made again when this says that it can go on. */
    Bool (*can_go_on)(const VexGuestAMD64State *registers);
    ULong deadline, written; /* of such a call, between its tries */

    ULong signals, signal_mask, awaited_signals; /* a bit each */
    UInt turns_since_signal;
    Bool is_interrupted;
};

/* scheduler.c */
extern VexGuestAMD64State *registers; /* of the running thread, in Valgrind's hands */
extern struct thread *running, *threads[MOST_THREADS];
extern UInt thread_count;
extern ULong clock_offset;           /* the running core's clock, less `instructions` */
extern ULong turn_limit, sync_limit; /* of `instructions` */
extern Bool files_may_be_ready;

static inline ULong now(void) {
    return instructions + clock_offset;
}

struct thread *thread_create(void);
void thread_wake(struct thread *thread, Long result);
/* The running thread's turn ends with its call. If the wait times out, the call gives `result`.
 * Returns True, as `answer` does. */
Bool thread_wait(Int state, ULong until, Long result);
void thread_yield(void);
void thread_move(struct thread *thread, UInt core);
void end_turn(VexGuestAMD64State *state);
void stall_until(ULong time);
ULong mask_of(const struct thread *thread); /* its blocked signals */
void give_up(const HChar *what);

/* Each of these may answer a system call, and then returns True. */
struct call {
    ULong number, argument[6];
    Addr returns_to;
};

static inline Bool answer(Long result) {
    registers->guest_RAX = result;
    return True;
}

ULong answer_system_call(VexGuestAMD64State *state, Addr returns_to);
Bool answer_thread_call(const struct call *call);
Bool answer_time_call(const struct call *call);
Bool answer_file_call(const struct call *call);
Bool answer_signal_call(const struct call *call);

/* arguments.c. NULL if the program has no such memory. */
void *in_program(Addr address, SizeT size, Bool writable);
Int id_of(const struct thread *thread);
/* By the id that the program knows; 0 stands for the caller. NULL if there is none. */
struct thread *thread_with(Int id);

/* signals.c */
Bool replace_call_by_signal(void);
void signals_after_call(void);

/* time.c. FOREVER if there is none; `is_absolute` if it is a reading of the clock. */
ULong deadline_from(Addr timespec, Bool is_absolute);
