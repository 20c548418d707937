/* Registers the tool with Valgrind, and reports where things are in memory. */
#include "tool.h"

#include "pub_tool_aspacemgr.h"
#include "pub_tool_libcproc.h"
#include "pub_tool_machine.h"

extern UWord *VG_(client_auxv);
enum { AUXV_ENTRY = 9 };

/* Addresses on the command line are the linker's. A position-independent program has moved. */
static void start(void) {
    channel_open();
    if (options.guard)
        VG_(umsg)("tracer: guarding\n");
    for (UWord *pair = VG_(client_auxv); pair[0]; pair += 2) {
        if (pair[0] != AUXV_ENTRY)
            continue;
        for (Int i = 0; i < options.functions; i++)
            options.function[i] += pair[1] - options.linked_entry;
        channel_send(FRAME_ENTRY, (ULong[]){pair[1]}, 1);
    }
    if (options.functions)
        VG_(track_start_client_code)(gate_switch_thread);
}

static void finish(Int status) {
    channel_close();
}

static void announce_stack(ThreadId thread) {
    ULong top = VG_(thread_get_stack_max)(thread) + 1ull;
    channel_send(FRAME_STACK, (ULong[]){top - VG_(thread_get_stack_size)(thread), top}, 2);
}

static void announce_mapping(Addr start, SizeT length, Bool r, Bool w, Bool x, ULong debug_info) {
    const NSegment *segment = VG_(am_find_nsegment)(start);
    if (segment && segment->kind == SkFileC)
        channel_send(FRAME_LIBRARY, (ULong[]){start, (ULong)start + length}, 2);
}

static void before_system_call(ThreadId thread, UInt number, UWord *arguments, UInt count) {
    if (options.guard)
        guard_system_call(number, arguments);
}

static void after_system_call(ThreadId thread, UInt number, UWord *arguments, UInt count,
                              SysRes result) {
    if (options.guard && sr_isError(result))
        guard_failed_call(number);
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
    VG_(track_pre_thread_first_insn)(announce_stack);
    VG_(track_new_mem_startup)(announce_mapping);
    VG_(track_new_mem_mmap)(announce_mapping);
    VG_(atfork)(NULL, NULL, channel_abandon);
}

VG_DETERMINE_INTERFACE_VERSION(register_tool)
