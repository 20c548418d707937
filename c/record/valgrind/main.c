/* Registers the tool with Valgrind, and passes on what it tells of threads and system calls. */
#include "tool.h"

#include "pub_tool_libcproc.h"
#include "pub_tool_machine.h"

static void start(void) {
    channel_open();
    if (options.guard)
        VG_(umsg)("tracer: guarding\n");
    else
        paths_track();
    /* Addresses on the command line are the linker's. A position-independent program has moved. */
    for (Int i = 0; i < options.functions; i++)
        options.function[i] += entry_point() - options.linked_entry;
    channel_send(FRAME_START, (ULong[]){TRACE_VERSION, entry_point()}, 2);
    channel_set_counting(options.functions == 0);
    if (SCHEDULES)
        threads_start();
}

static void finish(Int status) {
    notice("instructions", channel_close());
    notices_print();
}

static void start_thread(ThreadId thread) {
    channel_announce_running(thread, True);
    notice("threads", 1);
    Addr high = VG_(thread_get_stack_max)(thread) + 1,
         low = high - VG_(thread_get_stack_size)(thread);
    mappings_announce_stack(low, high);
    if (options.functions)
        gate_start_thread(thread, 0, low, high);
    if (options.functions && SCHEDULES)
        gate_switch_thread(thread);
}

static void run_thread(ThreadId thread, ULong blocks) {
    if (!SCHEDULES)
        channel_announce_running(thread, False);
    if (options.functions && !SCHEDULES)
        gate_switch_thread(thread);
}

static void stop_thread(ThreadId thread, ULong blocks) {
    if (SCHEDULES)
        threads_after_code();
}

static void end_thread(ThreadId thread) {
    if (options.functions)
        gate_end_thread(thread);
}

static void before_system_call(ThreadId thread, UInt number, UWord *arguments, UInt count) {
    if (options.guard)
        guard_system_call(number, arguments);
    paths_before_call(number, arguments);
}

static void after_system_call(ThreadId thread, UInt number, UWord *arguments, UInt count,
                              SysRes result) {
    if (options.guard && sr_isError(result))
        guard_failed_call(number);
    if (options.files && !sr_isError(result))
        guard_finished_call(number, sr_Res(result));
    if (SCHEDULES && !sr_isError(result))
        threads_after_call(number, arguments, sr_Res(result));
}

static void no_usage(void) {
}

static void register_tool(void) {
    VG_(details_name)("tracer");
    VG_(details_version)(NULL);
    VG_(details_description)("records accesses for missrate's simulator");
    VG_(details_copyright_author)("Part of missrate.");
    VG_(details_bug_reports_to)("missrate's maintainers");
    VG_(details_avg_translation_sizeB)(500);
    VG_(basic_tool_funcs)(start, instrument, finish);
    VG_(needs_command_line_options)(take_option, no_usage, no_usage);
    VG_(needs_syscall_wrapper)(before_system_call, after_system_call);
    VG_(track_pre_thread_first_insn)(start_thread);
    VG_(track_start_client_code)(run_thread);
    VG_(track_stop_client_code)(stop_thread);
    VG_(track_pre_thread_ll_exit)(end_thread);
    mappings_track();
    VG_(atfork)(NULL, NULL, channel_abandon);
}

VG_DETERMINE_INTERFACE_VERSION(register_tool)
