/* A compiler moves each parallel region or task into a function of its own, its body, and hands
 * that to the OpenMP library, which calls it on other threads. A body is counted if the chosen
 * function was running when it was handed over. */
#include "code.h"

static struct body {
    Addr address;
    Bool counted;
    struct body *next;
} *bodies;

static struct body *find(Addr address) {
    for (struct body *body = bodies; body; body = body->next)
        if (body->address == address)
            return body;
    struct body *added = VG_(malloc)("openmp", sizeof *added);
    *added = (struct body){address, False, bodies};
    return bodies = added;
}

static Bool starts_with(const HChar *text, const HChar *start) {
    return VG_STREQN(VG_(strlen)(start), text, start);
}

/* Which of the function's arguments is a body, from 0; -1 if none is. */
static Int body_argument(const HChar *function) {
    if (starts_with(function, "GOMP_parallel") || VG_STREQ(function, "GOMP_task") ||
        starts_with(function, "GOMP_taskloop") || VG_STREQ(function, "GOMP_teams_reg"))
        return 0;
    if (VG_STREQ(function, "__kmpc_fork_call"))
        return 2;
    return VG_STREQ(function, "__kmpc_omp_task_alloc") ? 5 : -1;
}

/* As gcc and clang name them. */
static Bool is_body(const HChar *function) {
    return VG_(strstr)(function, "_omp_fn.") || VG_(strstr)(function, ".omp_outlined") ||
           VG_(strstr)(function, ".omp_task_entry");
}

static void start_region(Addr body) {
    find(body)->counted = gate_is_counting();
}

static void enter_body(Addr body, Addr stack_pointer) {
    if (find(body)->counted)
        gate_enter(stack_pointer, ALWAYS_COUNTED);
}

void openmp_at_instruction(struct code *c, Addr address) {
    const HChar *name;
    if (!VG_(get_fnname_if_entry)(VG_(current_DiEpoch)(), address, &name))
        return;
    if (body_argument(name) >= 0)
        call(c, NULL, start_region, mkIRExprVec_1(argument(c, body_argument(name))));
    else if (is_body(name))
        call(c, NULL, enter_body, mkIRExprVec_2(WORD(address), in_register(c, SP)));
}
