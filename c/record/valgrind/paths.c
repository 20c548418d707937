/* Notes the paths that the program gives to the kernel, so that a change in its folder can be told
 * from an editor's. Each goes in the log in hexadecimal, since a path may hold any byte. */
#include "tool.h"

enum { MOST_PATHS = 1000, LONGEST_PATH = 4096 };

static Bool call_changes_files;

static Bool opens_to_write(UWord flags) {
    return (flags & (VKI_O_WRONLY | VKI_O_RDWR | VKI_O_CREAT | VKI_O_TRUNC)) != 0;
}

void paths_before_call(UInt number, const UWord *arguments) {
    static const UInt changing[] = {
        __NR_creat,      __NR_unlink,  __NR_unlinkat,  __NR_rename,    __NR_renameat,
        __NR_renameat2,  __NR_mkdir,   __NR_mkdirat,   __NR_rmdir,     __NR_link,
        __NR_linkat,     __NR_symlink, __NR_symlinkat, __NR_truncate,  __NR_mknod,
        __NR_mknodat,    __NR_utime,   __NR_utimes,    __NR_utimensat,
#if VG_WORDSIZE == 4
        __NR_truncate64,
#endif
    };
    call_changes_files = (number == __NR_open && opens_to_write(arguments[1])) ||
                         (number == __NR_openat && opens_to_write(arguments[2]));
    for (UInt i = 0; i < sizeof changing / sizeof *changing; i++)
        call_changes_files |= number == changing[i];
}

/* Valgrind calls this for each string that a system call is about to read. */
void paths_on_string(CorePart part, ThreadId thread, const HChar *argument, Addr address) {
    static HChar digits[2 * LONGEST_PATH + 1];
    static UInt known_paths[2];
    if (known_paths[call_changes_files] == MOST_PATHS)
        return notice(call_changes_files ? "wrote-more" : "named-more", 1);
    UInt length = 0;
    for (const UChar *byte = (const UChar *)address; length < LONGEST_PATH; byte++) {
        if (!VG_(am_is_valid_for_client)((Addr)byte, 1, VKI_PROT_READ) || !*byte)
            break;
        VG_(sprintf)(digits + 2 * length++, "%02x", *byte);
    }
    if (length && ++*notice_counter(call_changes_files ? "wrote" : "named", digits) == 1)
        known_paths[call_changes_files]++;
}
