/* Tells the simulator what lies where in memory, whenever that changes. */
#include "tool.h"

void mappings_announce(enum mapping_kind kind, ULong low, ULong length, const HChar *name) {
    ULong words[3 + LONGEST_DATA_NAME / 8] = {kind, low, low + length};
    VG_(strncpy)((HChar *)(words + 3), name, LONGEST_DATA_NAME - 1);
    channel_send(FRAME_MAPPING, words, 3 + VG_(strlen)((HChar *)(words + 3)) / 8 + 1);
}

/* Like libm.so or libc.so.6, and unlike data.sorted. */
Bool mappings_is_library(const HChar *path) {
    for (const HChar *at = VG_(basename)(path); (at = VG_(strstr)(at, ".so")); at++)
        if (at[3] == '\0' || at[3] == '.')
            return True;
    return False;
}

static void on_unmap(Addr start, SizeT length) {
    mappings_announce(MAPPED_NOTHING, start, length, "");
}

static void on_map(Addr start, SizeT length, Bool r, Bool w, Bool x, ULong debug_info) {
    const NSegment *segment = VG_(am_find_nsegment)(start);
    const HChar *path = segment && segment->kind == SkFileC ? VG_(am_get_filename)(segment) : NULL;
    if (!path)
        return on_unmap(start, length);
    const HChar *slash = VG_(strrchr)(path, '/'), *name = slash ? slash + 1 : path;
    mappings_announce(x || mappings_is_library(name) ? MAPPED_LIBRARY : MAPPED_FILE, start, length,
                      name);
}

static void on_move(Addr from, Addr to, SizeT length) {
    on_map(to, length, True, True, False, 0);
}

void mappings_track(void) {
    VG_(track_new_mem_startup)(on_map);
    VG_(track_new_mem_mmap)(on_map);
    VG_(track_copy_mem_remap)(on_move);
    VG_(track_die_mem_munmap)(on_unmap);
}

UWord told_by_linux(enum auxiliary what) {
    extern UWord *VG_(client_auxv);
    UWord *pair = VG_(client_auxv);
    while (pair[0] && pair[0] != what)
        pair += 2;
    return pair[0] ? pair[1] : 0;
}
