/* Ends the run of graded code, and says where it was. */
#include "tool.h"

#include "pub_tool_stacktrace.h"
#include "pub_tool_threadstate.h"

void refuse(const HChar *what, UWord number) {
    VG_(umsg)("tracer: refused %s %lu\n", what, number);
    VG_(get_and_pp_StackTrace)(VG_(get_running_tid)(), 12);
    VG_(exit)(1);
}
