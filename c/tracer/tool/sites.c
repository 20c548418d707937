/* Names an instruction when it is translated, while its library is certain to be loaded. */
#include "tool.h"

#include "pub_tool_debuginfo.h"

enum { LONGEST_NAME = 4000 };

void site_announce(Addr address) {
    static ULong words[2 + (3 * LONGEST_NAME + 16) / 8];
    const HChar *file, *folder, *function;
    UInt line;
    DiEpoch epoch = VG_(current_DiEpoch)();
    if (!VG_(get_filename_linenum)(epoch, address, &file, &folder, &line))
        file = "???", folder = "", line = 0;

    HChar *text = (HChar *)(words + 2), *end = text;
    VG_(snprintf)(end, 2 * LONGEST_NAME, "%s%s%s", folder, *folder ? "/" : "", file);
    end += VG_(strlen)(end) + 1;
    if (!VG_(get_fnname)(epoch, address, &function))
        function = "???";
    VG_(snprintf)(end, LONGEST_NAME, "%s", function);
    end += VG_(strlen)(end) + 1;

    words[0] = address, words[1] = line;
    channel_send(FRAME_SITE, words, 2 + (end - text + 7) / 8);
}
