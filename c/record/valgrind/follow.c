/* Forks and execs.
 *
 * Without --follow, a child's work is sent nowhere, and the log says if any of it would have been
 * counted.
 *
 * With --follow=FOLDER, each process writes a stream of its own, and a new one after an exec. It
 * makes a FIFO in that folder, and announces it at the FIFO "door". The runner, in
 * runner/missrate/recorders/following.py, then starts a simulator that reads it. */
#include "tool.h"

#include "pub_tool_clientstate.h"
#include "pub_tool_options.h"
#include "pub_tool_xarray.h"

/* Valgrind's own, but not in the headers that it installs. */
extern Int VG_(fcntl)(Int descriptor, Int command, Addr argument);
extern SysRes VG_(pre_exec_check)(const HChar *path, Int *descriptor, Bool allow_setuid);

enum {
    ANNOUNCEMENT_BYTES = 4096, /* the most that a pipe takes in one piece */
    LONGEST_PATH = 4096,
    LIBRARY_DESCRIPTOR = 8, /* as in runner/missrate/tools/launch.py */
};

static HChar stream[32];            /* its name: the process's id, and a number */
static HChar library[LONGEST_PATH]; /* where VALGRIND_LIB leads */
static UInt forks;
static Bool is_child, expects_exec;
static Bool was_counting;

static void give_up(void) {
    VG_(fmsg)("this process cannot reach the folder %s\n", options.follow);
    VG_(exit)(1);
}

static Int open_in_folder(const HChar *name, const HChar *suffix, Int flags) {
    HChar path[256];
    VG_(snprintf)(path, sizeof path, "%s/%s%s", options.follow, name, suffix);
    Int descriptor = VG_(fd_open)(path, flags, 0);
    if (descriptor < 0)
        give_up();
    return descriptor;
}

static void make_fifo(void) {
    for (UInt number = 0;; number++) {
        HChar path[256];
        VG_(sprintf)(stream, "%d.%u", VG_(getpid)(), number);
        VG_(snprintf)(path, sizeof path, "%s/%s", options.follow, stream);
        SysRes made = VG_(mknod)(path, VKI_S_IFIFO | 0600, 0);
        if (!sr_isError(made))
            return;
        if (sr_Err(made) != VKI_EEXIST)
            give_up();
    }
}

/* What does not fit is left out. */
static UInt append(HChar *announcement, UInt length, const HChar *text) {
    if (length >= ANNOUNCEMENT_BYTES - 1)
        return length;
    VG_(strncpy)(announcement + length, text, ANNOUNCEMENT_BYTES - 1 - length);
    return length + VG_(strlen)(text) + 1;
}

/* The announcement is texts that end in zeros: the stream's name, the parent's stream and which of
 * its forks this is (both empty after an exec), the program's file, and the command's words. */
static void open_stream(const HChar *parent, const HChar *fork_number) {
    make_fifo();
    const NSegment *code = VG_(am_find_nsegment)(told_by_linux(ENTRY_POINT));
    const HChar *file = code ? VG_(am_get_filename)(code) : NULL;
    const HChar *texts[] = {stream, parent, fork_number, file ? file : "", VG_(args_the_exename)};
    HChar announcement[ANNOUNCEMENT_BYTES] = "";
    UInt length = 0;
    for (UInt i = 0; i < sizeof texts / sizeof *texts; i++)
        length = append(announcement, length, texts[i]);
    for (Word i = 0; i < VG_(sizeXA)(VG_(args_for_client)); i++)
        length = append(announcement, length, *(HChar **)VG_(indexXA)(VG_(args_for_client), i));
    Int door = open_in_folder("door", "", VKI_O_WRONLY);
    VG_(write)(door, announcement, sizeof announcement);
    VG_(close)(door);
    /* This waits until the runner has opened the other end. */
    options.descriptor = VG_(safe_fd)(open_in_folder(stream, "", VKI_O_WRONLY));
    forks = 0;
}

/* Each program has the function somewhere else, so the runner leaves flags for it in a file. */
static void take_flags(Bool (*take_option)(const HChar *)) {
    static HChar flags[1 << 14];
    Int file = open_in_folder(stream, ".flags", VKI_O_RDONLY);
    VG_(read)(file, flags, sizeof flags - 2);
    VG_(close)(file);
    Clo_Mode mode = VG_(Clo_Mode)();
    VG_(set_Clo_Mode)(cloP); /* as for the command line */
    for (const HChar *flag = flags; *flag; flag += VG_(strlen)(flag) + 1)
        if (!take_option(flag))
            VG_(tool_panic)(flag);
    VG_(set_Clo_Mode)(mode);
}

void follow_on_counting(void) {
    static Bool has_told;
    if (is_child && !options.follow && !has_told)
        VG_(umsg)("tracer: a child is counted\n");
    has_told = is_child;
}

/* The parent tells of it, since the child may be killed before it can. */
static void in_parent(ThreadId thread) {
    forks++;
    VG_(umsg)("tracer: forked\n");
    if (counting && !options.follow)
        VG_(umsg)("tracer: a child is counted\n");
}

static void in_child(ThreadId thread) {
    is_child = True;
    VG_(close)(options.descriptor);
    options.descriptor = -1;
    notices_forget();
    notice("threads", 1);
    if (options.follow) {
        HChar parent[sizeof stream], fork_number[16];
        VG_(strcpy)(parent, stream);
        VG_(sprintf)(fork_number, "%u", forks);
        open_stream(parent, fork_number);
    }
    channel_start_again();
}

void follow_start(Bool (*take_option)(const HChar *)) {
    /* Registered now, in_child runs after Valgrind has given the child a log of its own. */
    VG_(atfork)(NULL, in_parent, in_child);
    if (!options.follow)
        return;
    VG_(readlink)(VG_(libdir), library, sizeof library - 1);
    open_stream("", "");
    take_flags(take_option);
}

void follow_finish(void) {
    if (is_child)
        VG_(umsg)("tracer: a child ended\n");
}

/* The next Valgrind finds the tool through a descriptor, which the program may have closed. */
static void keep_library_in_reach(void) {
    struct vg_stat real, open;
    if (!*library || sr_isError(VG_(stat)(library, &real)))
        return;
    if (VG_(fstat)(LIBRARY_DESCRIPTOR, &open) != 0) {
        Int again = VG_(fd_open)(library, VKI_O_RDONLY, 0);
        VG_(dup2)(again, LIBRARY_DESCRIPTOR);
        if (again != LIBRARY_DESCRIPTOR)
            VG_(close)(again);
    } else if (open.dev == real.dev && open.ino == real.ino) {
        VG_(fcntl)(LIBRARY_DESCRIPTOR, VKI_F_SETFD, 0);
    } else {
        VG_(libdir) = library;
    }
}

/* The next Valgrind would overwrite the log, since the process keeps its id. */
static void move_log(Bool aside) {
    HChar usual[256], earlier[256];
    VG_(snprintf)(usual, sizeof usual, "%s/../log.%d", options.follow, VG_(getpid)());
    VG_(snprintf)(earlier, sizeof earlier, "%s/../earlier-log.%s", options.follow, stream);
    VG_(rename)(aside ? usual : earlier, aside ? earlier : usual);
}

/* A search along PATH makes many execs that fail. Valgrind tells them apart with the same check. */
static Bool will_exec(UInt number, const UWord *arguments) {
    if (number != __NR_execve)
        return number == __NR_execveat;
    return VG_(am_is_valid_for_client)(arguments[0], 1, VKI_PROT_READ) &&
           !sr_isError(VG_(pre_exec_check)((const HChar *)arguments[0], NULL, False));
}

/* Valgrind does not tell a tool of an exec, so the stream has to end before the call. */
void follow_before_call(UInt number, const UWord *arguments) {
    if (!options.follow || !will_exec(number, arguments))
        return;
    expects_exec = True, was_counting = counting;
    notice("instructions", channel_close());
    notices_print();
    keep_library_in_reach();
    move_log(True);
}

/* If the exec failed after all, the process goes on in a new stream. */
void follow_after_call(void) {
    if (!expects_exec)
        return;
    expects_exec = False;
    move_log(False);
    notices_forget();
    VG_(close)(options.descriptor);
    open_stream("", "");
    channel_start_again();
    channel_set_counting(was_counting);
}
