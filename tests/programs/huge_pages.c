/* Asks for huge pages in many ways. Each walk reads one byte of every 4 KiB, so it misses the TLB
 * once a page: 512 times in 2 MiB of small pages, and once in a huge one. */
#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

enum { M = 1 << 20, RW = PROT_READ | PROT_WRITE, OWN = MAP_PRIVATE | MAP_ANONYMOUS };

// clang-format off
#define WALK(start, bytes) for (volatile char *at = start, *end = at + (bytes); at < end; at += 4096) *at
// clang-format on

static char *aligned(int flags, int file) {
    uintptr_t room = (uintptr_t)mmap(0, 12 * M, PROT_NONE, OWN, -1, 0);
    return mmap((void *)((room + 2 * M - 1) & -2 * M), 8 * M, RW, flags | MAP_FIXED, file, 0);
}

/* From now on, advice on huge pages fails as it does where Linux was built without huge pages. */
static int lose_huge_pages(int is_wanted) {
    struct sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ, SYS_madvise, 0, 3),
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args[2])),
        BPF_JUMP(BPF_JMP | BPF_JGE, MADV_HUGEPAGE + 100 * (1 - is_wanted), 0, 1),
        BPF_STMT(BPF_RET, SECCOMP_RET_ERRNO | EINVAL),
        BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    return prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) ||
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){6, steps});
}

static void *in_thread(void *p) {
    WALK(p, 8 * M); /* misses 4 */
    return 0;
}

int main(int argc, char **argv) {
    if (lose_huge_pages(argv[1][0] - '0'))
        return 1;
    char *p = aligned(OWN, -1);
    WALK(p, 8 * M); /* misses 2048 */
    if (madvise(p, 8 * M, MADV_HUGEPAGE))
        return 2;
    WALK(p + 8 * M - 4096, 1); /* misses 1 */
    WALK(p, 8 * M);            /* misses 3 */
    WALK(p, 8 * M);            /* misses 0 */
    madvise(p + 3 * M, 4096, MADV_NOHUGEPAGE);
    WALK(p + 2 * M, 2 * M); /* misses 512 */
    WALK(p, 8 * M);         /* misses 515 */
    munmap(p, 8 * M);
    mmap(p, 8 * M, RW, OWN | MAP_FIXED, -1, 0);
    WALK(p, 8 * M); /* misses 2048 */

    p = aligned(OWN, -1);
    madvise(p + M, 6 * M, MADV_HUGEPAGE);
    WALK(p, 8 * M); /* misses 1026 */
    madvise(p, M, MADV_HUGEPAGE);
    WALK(p, 2 * M); /* misses 1 */

    p = aligned(OWN, -1);
    if (madvise(p + 16, 6 * M, MADV_HUGEPAGE) != -1 || errno != EINVAL)
        return 3;
    WALK(p, 8 * M); /* misses 2048 */
    madvise(p, 2 * M, MADV_HUGEPAGE);
    p = mremap(p, 2 * M, 4 * M, MREMAP_MAYMOVE | MREMAP_FIXED, aligned(OWN, -1));
    WALK(p, 4 * M); /* misses 2 */

    p = aligned(MAP_SHARED | MAP_ANONYMOUS, -1);
    madvise(p, 8 * M, MADV_HUGEPAGE);
    WALK(p, 8 * M); /* misses 2048 */
    FILE *file = tmpfile();
    if (ftruncate(fileno(file), 8 * M))
        return 4;
    p = aligned(MAP_PRIVATE, fileno(file));
    madvise(p, 8 * M, MADV_HUGEPAGE);
    WALK(p, 8 * M); /* misses 2048 */

    /* With none set aside, Linux refuses the first of these, and accepts the second. */
    p = mmap(0, 5 * M, RW, OWN | MAP_HUGETLB, -1, 0);
    WALK(p, 6 * M); /* misses 3 */
    p = mmap(0, 4 * M, RW, OWN | MAP_HUGETLB | MAP_NORESERVE, -1, 0);
    WALK(p, 4 * M); /* misses 2 */

    pthread_t thread;
    p = aligned(OWN, -1);
    madvise(p, 8 * M, MADV_HUGEPAGE);
    return pthread_create(&thread, 0, in_thread, p) || pthread_join(thread, 0);
}
