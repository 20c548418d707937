/* --markers: follows callgrind's and cachegrind's client requests.
 *
 * Their switches begin as off, and their options cannot be known. So a program that only toggles
 * the collection, or only zeroes and dumps the counts, needs no request to start.
 *
 * Callgrind charges a block when the next begins. So the block that ends in a request counts like
 * what follows it, unless the request starts the instrumentation, and that is done here too. */
#include "tool.h"

#include "callgrind.h"

/* Valgrind 3.22 added these, in cachegrind.h. */
enum { CACHEGRIND_START = VG_USERREQ_TOOL_BASE('C', 'G'), CACHEGRIND_STOP };

static enum { UNSAID, OFF, ON } instrumenting, collecting;
static Bool is_zeroed, has_dumped;
static Long zeroings;

/* If the counts have gone to the simulator already, the log asks for a run that knows better. */
static void zero(void) {
    zeroings++;
    if (!channel_take_back())
        *notice_counter(has_dumped ? "zeroed-in-vain" : "zeroed-late", "???") = zeroings;
}

Bool markers_take_request(ThreadId thread, UWord *arguments, UWord *result) {
    UWord request = arguments[0];
    if (!VG_IS_TOOL_USERREQ('C', 'T', request) && !VG_IS_TOOL_USERREQ('C', 'G', request)) {
        channel_end_mark(False);
        return False;
    }
    *result = 0;
    notice(options.markers ? "marker" : "unheeded-marker", 1);
    if (!options.markers)
        return True;
    Bool dumps = request == VG_USERREQ__DUMP_STATS || request == VG_USERREQ__DUMP_STATS_AT;
    if (request == VG_USERREQ__START_INSTRUMENTATION || VG_IS_TOOL_USERREQ('C', 'G', request))
        channel_end_mark(False);
    if (request == VG_USERREQ__START_INSTRUMENTATION || request == CACHEGRIND_START)
        instrumenting = ON;
    else if (request == VG_USERREQ__STOP_INSTRUMENTATION || request == CACHEGRIND_STOP)
        instrumenting = OFF;
    else if (request == VG_USERREQ__ZERO_STATS || dumps)
        is_zeroed = !dumps;
    /* The first toggle shows that the collection was off until now. */
    Bool toggles = request == VG_USERREQ__TOGGLE_COLLECT;
    if (request == VG_USERREQ__ZERO_STATS || (toggles && collecting == UNSAID))
        zero();
    if (toggles)
        collecting = collecting == ON ? OFF : ON;
    has_dumped |= dumps;
    if (dumps)
        channel_hold();
    Bool is_on =
        instrumenting || collecting ? instrumenting != OFF && collecting != OFF : is_zeroed;
    region_set_marked(is_on, zeroings < options.zeroings);
    channel_end_mark(True);
    return True;
}
