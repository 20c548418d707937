"""A long set-up that is not counted, against Valgrind with no tool."""

from collections.abc import Iterator
from pathlib import Path

from measure import Figure
from missrate.experiment.focus import Focus
from missrate.experiment.prepared import DEFAULT_TIMEOUT, prepare
from missrate.host import files
from missrate.model.machine import Machine
from missrate.targets.request import TargetRequest
from missrate.targets.variants import expand
from missrate.tools import valgrind
from tracer import bare_cachegrind, in_turns, running

# The set-up sorts, so it has calls, branches and accesses.
PROGRAM = """
#include <stdlib.h>
#include <valgrind/callgrind.h>
static int numbers[1 << 21];
static int order(const void *a, const void *b) { return *(int *)a - *(int *)b; }
__attribute__((noipa)) int middle(void) { return numbers[1 << 20]; }
int main(void) {
    for (int i = 0; i < 1 << 21; i++)
        numbers[i] = rand();
    qsort(numbers, 1 << 21, sizeof *numbers, order);
    CALLGRIND_START_INSTRUMENTATION;
    return middle() < 0;
}
"""


def figures() -> Iterator[Figure]:
    Path("set_up.c").write_text(PROGRAM)
    target = TargetRequest(("set_up.c",))
    (variant,), _ = expand(target)
    program = prepare(variant, DEFAULT_TIMEOUT).program

    def no_tool() -> None:
        with files.scratch_folder() as scratch:
            valgrind.run(program, "none", [], scratch)

    total = bare_cachegrind(target, Machine())().profile.counts["Ir"]
    ways = {
        "--skip": Focus(skip=total - 1000),
        "--markers": Focus(markers=True),
        "--function": Focus(function="middle"),
    }
    runs = [running(target, Machine(), focus=focus) for focus in ways.values()]
    runs[0]()
    theirs, *ours = in_turns(no_tool, *runs)
    for way, time in zip(ways, ours, strict=True):
        remark = f"{time:.2f} s against {theirs:.2f} s"
        yield Figure(f"{way}, over Valgrind with no tool", time / theirs, "x", 1.5, remark=remark)
