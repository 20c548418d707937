/* locals.c: where the local arrays are, and where the parameters point. */
#pragma once

#include "tool.h"

struct code;

Bool locals_take_option(const HChar *argument);
void locals_switch_thread(ThreadId thread);
void locals_end_thread(ThreadId thread);
/* Due in every translation, or a call's end could be missed. `index` is the instruction's mark. */
void locals_at_instruction(struct code *c, const IRSB *in, Int index, Bool is_first);
