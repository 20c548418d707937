#include "tool.h"

#include "pub_tool_options.h"

struct options options = {.descriptor = -1};

Bool take_option(const HChar *argument) {
    Addr function = 0;
    if (VG_BHEX_CLO(argument, "--function", function, 1, ~0ul >> 1)) {
        tl_assert(options.functions < MOST_FUNCTIONS);
        options.function[options.functions++] = function;
        return True;
    }
    return VG_INT_CLO(argument, "--trace-fd", options.descriptor) ||
           VG_XACT_CLO(argument, "--record=accesses", options.recording, RECORD_ACCESSES) ||
           VG_XACT_CLO(argument, "--record=blocks", options.recording, RECORD_BLOCKS) ||
           VG_BINT_CLO(argument, "--cores", options.cores, 1, MOST_CORES) ||
           VG_BOOL_CLO(argument, "--transfers", options.transfers) ||
           VG_BOOL_CLO(argument, "--without-data", options.without_data) ||
           VG_BOOL_CLO(argument, "--names", options.names) ||
           VG_BOOL_CLO(argument, "--library-data", options.library_data) ||
           VG_BOOL_CLO(argument, "--calls", options.calls) ||
           VG_BOOL_CLO(argument, "--allocations", options.allocations) ||
           VG_BOOL_CLO(argument, "--places", options.places) ||
           VG_BOOL_CLO(argument, "--guard", options.guard) ||
           VG_BOOL_CLO(argument, "--files", options.files) ||
           VG_INT_CLO(argument, "--most-instructions", options.most_instructions) ||
           VG_BHEX_CLO(argument, "--linked-entry", options.linked_entry, 1, ~0ul >> 1);
}
