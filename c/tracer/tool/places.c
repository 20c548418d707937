/* Names an instruction when it is translated, while its library is certain to be loaded. */
#include "tool.h"

#include "pub_tool_debuginfo.h"

enum { LONGEST_NAME = 4000, PLACE_WORDS = 1 + (3 * LONGEST_NAME + 16) / 8 };

const HChar *function_at(Addr address) {
    const HChar *function;
    return VG_(get_fnname)(VG_(current_DiEpoch)(), address, &function) ? function : "???";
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
    end += VG_(strlen)(end) + 1;
    VG_(snprintf)(end, LONGEST_NAME, "%s", function_at(address));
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
