/* What a system call's arguments stand for: the program's memory, and its threads. */
#include "threads.h"

enum { FIRST_ID = 1 << 22 }; /* above any that Linux gives */

void *in_program(Addr address, SizeT size, Bool writable) {
    UInt rights = VKI_PROT_READ | (writable ? VKI_PROT_WRITE : 0);
    return VG_(am_is_valid_for_client)(address, size, rights) ? (void *)address : NULL;
}

Int id_of(const struct thread *t) {
    return t->number == 0 ? VG_(getpid)() : FIRST_ID + (Int)t->number;
}

struct thread *thread_with(Int id) {
    for (UInt i = 0; i < thread_count; i++)
        if (id == 0 ? threads[i] == running : id_of(threads[i]) == id)
            return threads[i];
    return NULL;
}
