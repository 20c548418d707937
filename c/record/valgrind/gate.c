/* --function: counts from the function's entry until its outermost call is over. Each thread is
 * inside or outside on its own, but with --cores a thread that the call creates is part of it.
 *
 * On one stack, the call is over when the stack pointer is above where it began, so recursion,
 * tail calls, exceptions and longjmp need no special case. Other stacks do:
 *
 * - A signal handler on a stack of its own is part of whatever it interrupted.
 * - A call on the thread's own stack that switches to a coroutine visits it: that is its work too.
 * - A call on any other stack that switches away is suspended, and counted again when a switch
 *   comes back to its frames. Go moves a stack as it grows, so the frames may be at a new address.
 *
 * The last two are a judgement that no instruction confirms, so they are reported. */
#include "tool.h"

#define NEVER (~(Addr)0)

enum {
    MOST_SUSPENDED = 4096,
    SLACK = 128, /* a switch comes back to within this many bytes of where it left */
};

struct call {
    Addr entry;   /* the stack pointer at its first instruction; 0 if there is no call */
    Addr returns; /* the word there, by which its frames are known again */
    Addr left_at; /* the stack pointer when it last switched away */
    Bool is_uncounted;
    Bool at_home; /* it began on its thread's own stack */
};

static struct thread {
    struct call call, last_suspended;
    Bool visiting;
    Addr stack_low, stack_high;
    ULong calls;       /* the number of its latest call, among all threads' */
    ThreadId owner;    /* with --cores: the thread in whose call it was created */
    ULong owner_call;  /* which call that was */
    Addr left_home_at; /* by swapcontext, whose stacks may be arrays within the thread's own */
} *threads;

static struct call suspended[MOST_SUSPENDED];
static UInt suspended_count, open_calls;
static ThreadId running;
static ULong uncounted_since;
static Bool has_counted_call;

Addr leaving_above = NEVER;
UWord in_a_call;

static Bool gate_is_inside(void) {
    return threads[running].call.entry != 0;
}

/* Graded code's threads are counted for as long as they live, so no work can be left for later. */
static Bool is_part_of_a_call(void) {
    const struct thread *t = &threads[running], *owner = &threads[t->owner];
    if (options.guard && t->owner)
        return True;
    return t->call.entry || (owner->call.entry && owner->calls == t->owner_call);
}

/* A thread that an uncounted call started may serve the counted ones later. */
Bool gate_is_counting(void) {
    const struct call *call = &threads[running].call;
    return is_part_of_a_call() && (call->entry ? !call->is_uncounted : has_counted_call);
}

static Addr word_at(Addr address) {
    return VG_(am_is_valid_for_client)(address, sizeof(Addr), VKI_PROT_READ) ? *(Addr *)address : 0;
}

static Bool on_own_stack(Addr address) {
    return address >= threads[running].stack_low && address < threads[running].stack_high;
}

static Bool on_signal_stack(Addr address) {
    ThreadId real = VG_(get_running_tid)();
    return address - VG_(thread_get_altstack_min)(real) < VG_(thread_get_altstack_size)(real);
}

/* The main thread's work before and after the function is no news. Other threads' is. */
static void note_uncounted_work(void) {
    if (!in_a_call && (running != 1 || open_calls > 0) && instructions > uncounted_since)
        notice("uncounted-threads", instructions - uncounted_since);
    uncounted_since = instructions;
}

static void apply(void) {
    const struct thread *t = &threads[running];
    leaving_above = t->call.entry && !t->visiting ? t->call.entry : NEVER;
    in_a_call = is_part_of_a_call();
    region_set_in_call(gate_is_counting());
}

static void set_call(struct call call) {
    note_uncounted_work();
    open_calls += (call.entry != 0) - gate_is_inside();
    threads[running].call = call;
    threads[running].visiting = False;
    apply();
}

static void forget_suspended(Addr entry) {
    for (UInt i = 0; i < suspended_count; i++)
        if (suspended[i].entry == entry)
            suspended[i--] = suspended[--suspended_count];
    if (threads[running].last_suspended.entry == entry)
        threads[running].last_suspended.entry = 0;
}

void gate_enter(Addr stack_pointer, UWord entry) {
    if (gate_is_inside())
        return;
    static ULong calls;
    static Long skipped;
    Bool is_uncounted =
        entry == NEVER_COUNTED || (entry == MAY_BE_SKIPPED && skipped++ < options.skip_calls);
    has_counted_call |= !is_uncounted;
    threads[running].calls = ++calls;
    forget_suspended(stack_pointer);
    Bool at_home = on_own_stack(stack_pointer) && !threads[running].left_home_at;
    set_call((struct call){stack_pointer, word_at(stack_pointer), 0, is_uncounted, at_home});
}

void gate_leave(Addr stack_pointer) {
    if (options.guard || !on_signal_stack(stack_pointer) || on_signal_stack(leaving_above))
        set_call((struct call){0});
}

static Bool is_among_frames(const struct call *call, Addr address) {
    return address >= call->left_at - SLACK && address <= call->entry;
}

static void suspend(Addr from) {
    struct call call = threads[running].call;
    call.left_at = from;
    /* From the thread's own stack this is nearly always longjmp, which is simply the end. */
    if (!call.at_home)
        notice("stack-switches", 1);
    if (suspended_count < MOST_SUSPENDED)
        suspended[suspended_count++] = call;
    threads[running].last_suspended = call;
    set_call((struct call){0});
}

static void resume(struct call call, Addr entry_now) {
    notice("stack-switches", 1);
    forget_suspended(call.entry);
    call.entry = entry_now;
    set_call(call);
}

static void resume_if_back(Addr from, Addr to) {
    for (UInt i = 0; i < suspended_count; i++) {
        const struct call *call = &suspended[i];
        Bool leaps_in = is_among_frames(call, to) && (from < to - SLACK || from > call->entry);
        /* Later calls reuse the thread's own stack, so there the very spot must match. */
        if (leaps_in && word_at(call->entry) == call->returns &&
            (!call->at_home || (to <= call->left_at + SLACK && !on_own_stack(from))))
            return resume(*call, call->entry);
    }
    const struct call *last = &threads[running].last_suspended;
    if (!last->entry || on_own_stack(to) || last->at_home)
        return;
    Addr expected = to + (last->entry - last->left_at);
    for (Addr at = expected - SLACK / 2; at <= expected + SLACK / 2; at += sizeof(Addr))
        if (word_at(at) == last->returns)
            return resume(*last, at);
}

/* Called when the stack pointer gets a value that was not worked out from itself. */
void gate_change_stack(Addr from, Addr to, UWord is_swapcontext) {
    struct thread *t = &threads[running];
    if (t->left_home_at && to >= t->left_home_at && to <= t->left_home_at + SLACK)
        t->left_home_at = 0;
    else if (is_swapcontext && !t->left_home_at && on_own_stack(from))
        t->left_home_at = from;
    if (!gate_is_inside())
        return resume_if_back(from, to);
    if (t->visiting) {
        t->visiting = !is_among_frames(&t->call, to);
        return apply();
    }
    Bool at_home = t->call.at_home;
    if (!is_swapcontext && to <= t->call.entry && (at_home ? on_own_stack(to) : to >= from))
        return;
    if (at_home && (is_swapcontext || !on_own_stack(to))) {
        notice("stack-switches", 1);
        t->call.left_at = from;
        t->visiting = True;
        return apply();
    }
    suspend(from);
    resume_if_back(from, to);
}

void gate_start_thread(ThreadId thread, ThreadId creator, Addr stack_low, Addr stack_high) {
    if (!threads)
        threads = VG_(calloc)("gate", VG_N_THREADS + MOST_THREADS, sizeof *threads);
    const struct thread *parent = &threads[creator];
    threads[thread] = (struct thread){.stack_low = stack_low, .stack_high = stack_high};
    threads[thread].owner = parent->call.entry ? creator : parent->owner;
    threads[thread].owner_call = parent->call.entry ? parent->calls : parent->owner_call;
}

void gate_switch_thread(ThreadId thread) {
    note_uncounted_work();
    running = thread;
    apply();
}

/* Valgrind gives the thread's number to a later one. */
void gate_end_thread(ThreadId thread) {
    note_uncounted_work();
    open_calls -= threads[thread].call.entry != 0;
    threads[thread] = (struct thread){0};
}
