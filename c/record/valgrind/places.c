/* Names an instruction when it is translated, while its library is certain to be loaded. */
#include "tool.h"

enum { LONGEST_NAME = 4000, PLACE_WORDS = 1 + (3 * LONGEST_NAME + 16) / 8 };

const HChar *function_at(Addr address) {
    const HChar *function;
    return VG_(get_fnname)(VG_(current_DiEpoch)(), address, &function) ? function : "???";
}

/* As in runner/missrate/model/names.py. */
static Bool is_library_file(const HChar *path) {
    static const HChar *const starts[] = {"/usr/include/", "/usr/lib/", "/usr/local/include/",
                                          "/usr/local/lib/", "/rustc/"};
    for (UInt i = 0; i < sizeof starts / sizeof *starts; i++)
        if (VG_(strncmp)(path, starts[i], VG_(strlen)(starts[i])) == 0)
            return True;
    return VG_(strstr)(path, "/include/c++/") != NULL;
}

/* Changes a library's line to the user's into which it was inlined, if there is one. Valgrind gives
 * each level of inlining only as text, which ends in " (FILE:LINE)". */
static void find_caller(Addr address, HChar *file, UInt *line) {
    DiEpoch now = VG_(current_DiEpoch)();
    InlIPCursor *levels = VG_(new_IIPC)(now, address);
    while (is_library_file(file) && VG_(next_IIPC)(levels)) {
        const HChar *text = VG_(describe_IP)(now, address, levels);
        const HChar *colon = VG_(strrchr)(text, ':'), *path = VG_(strstr)(text, " (/");
        if (path && colon > path && colon - path < LONGEST_NAME && !is_library_file(path += 2)) {
            VG_(memcpy)(file, path, colon - path);
            file[colon - path] = '\0';
            *line = VG_(strtoll10)(colon + 1, NULL);
        }
    }
    VG_(delete_IIPC)(levels);
}

void users_line_at(Addr address, HChar *text, Int room) {
    static HChar path[2 * LONGEST_NAME];
    const HChar *file, *folder, *object;
    DiEpoch now = VG_(current_DiEpoch)();
    UInt line;
    *text = '\0';
    if (!VG_(get_filename_linenum)(now, address, &file, &folder, &line) ||
        (VG_(get_objname)(now, address, &object) && is_library_file(object)))
        return;
    VG_(snprintf)(path, sizeof path, "%s%s%s", folder, *folder ? "/" : "", file);
    find_caller(address, path, &line);
    if (!is_library_file(path))
        VG_(snprintf)(text, room, "%s:%u", VG_(basename)(path), line);
}

static void name_function(Addr address, HChar *name) {
    const NSegment *segment = VG_(am_find_nsegment)(address);
    const HChar *path = segment ? VG_(am_get_filename)(segment) : NULL;
    VG_(snprintf)(name, LONGEST_NAME, "%s", function_at(address));
    if (options.calls && VG_(DebugInfo_sect_kind)(NULL, address) == Vg_SectPLT)
        VG_(strcpy)(name, "(linker stubs)");
    if (options.names && path && VG_STREQ(name, "???"))
        VG_(snprintf)(name, LONGEST_NAME, "(unnamed code in %s)",
                      mappings_is_library(path) ? VG_(basename)(path) : "the program");
}

/* The number of its place, which is sent unless the instruction before had the same. */
ULong place_of(Addr address) {
    static ULong words[PLACE_WORDS], latest[PLACE_WORDS], places;
    const HChar *file, *folder;
    UInt line;
    if (!VG_(get_filename_linenum)(VG_(current_DiEpoch)(), address, &file, &folder, &line))
        file = "???", folder = "", line = 0;

    HChar *end = (HChar *)(words + 1);
    VG_(snprintf)(end, 2 * LONGEST_NAME, "%s%s%s", folder, *folder ? "/" : "", file);
    if (options.names && is_library_file(end))
        find_caller(address, end, &line);
    end += VG_(strlen)(end) + 1;
    name_function(address, end);
    end += VG_(strlen)(end) + 1;
    words[0] = line;

    SizeT bytes = end - (HChar *)words;
    if (VG_(memcmp)(words, latest, bytes) != 0) {
        VG_(memcpy)(latest, words, bytes);
        channel_send(FRAME_PLACE, words, (bytes + 7) / 8);
        places++;
    }
    return places;
}
