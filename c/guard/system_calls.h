/* The system calls that graded code may make: enough for the C library to start, allocate, read
 * standard input, print, close those streams and abort. None opens a file, waits, or starts a
 * process or a thread. The numbers are x86-64's. */
#ifndef SYSTEM_CALLS_H
#define SYSTEM_CALLS_H

// clang-format off
#define GRADED_CALLS(X)                                                                         \
    X(read, 0) X(write, 1) X(fstat, 5) X(lseek, 8) X(mmap, 9) X(mprotect, 10) X(munmap, 11)     \
    X(brk, 12) X(rt_sigaction, 13) X(rt_sigprocmask, 14) X(ioctl, 16) X(readv, 19)              \
    X(writev, 20) X(mremap, 25) X(madvise, 28) X(getpid, 39) X(exit, 60) X(uname, 63)           \
    X(readlink, 89) X(gettimeofday, 96) X(getrlimit, 97) X(sysinfo, 99) X(prctl, 157)           \
    X(arch_prctl, 158) X(gettid, 186) X(time, 201) X(set_tid_address, 218)                      \
    X(clock_gettime, 228) X(exit_group, 231) X(tgkill, 234) X(newfstatat, 262)                  \
    X(readlinkat, 267) X(set_robust_list, 273) X(prlimit64, 302) X(getrandom, 318) X(rseq, 334) \
    X(close, 3)

/* Valgrind lives in the same process, and so under the same filter. */
#define VALGRIND_CALLS(X)                                                                       \
    X(rt_sigreturn, 15) X(pread64, 17) X(kill, 62) X(getppid, 110)                              \
    X(rt_sigtimedwait, 128) X(setrlimit, 160) X(statx, 332)
// clang-format on

#define AS_CONSTANT(name, number) CALL_##name = number,
enum system_call { GRADED_CALLS(AS_CONSTANT) };

#endif
