"""--calls against callgrind with the same simulation, and --explain's trials against cachegrind."""

from collections.abc import Iterator
from pathlib import Path

from measure import Figure, profile
from missrate.experiment.focus import Focus
from missrate.experiment.prepared import DEFAULT_TIMEOUT, prepare
from missrate.host import files
from missrate.model.machine import Machine
from missrate.targets.request import TargetRequest
from missrate.targets.variants import expand
from missrate.tools import valgrind
from tracer import bare_cachegrind, in_turns, running, transposition

# Bytewise AES makes a call for each step of each round.
AES = TargetRequest(("aes",), impl="bytewise", opt="O0", parameters={"bytes": "128K"})
SIMULATION = (
    "--cache-sim=yes",
    "--branch-sim=yes",
    "--I1=32768,8,64",
    "--D1=32768,8,64",
    "--LL=8388608,16,64",
)
BLOCKS = """
#include <stdlib.h>
int main(int count, char **arguments) {
    void *volatile *list = 0;
    for (long left = atol(arguments[1]); left > 0; left--) {
        void *volatile *node = malloc(32);
        *node = (void *)list, list = node;
    }
    while (list)
        list = *list;
}
"""


def figures() -> Iterator[Figure]:
    yield _against_callgrind()
    program = transposition(128, 1280)
    theirs, ours = in_turns(
        bare_cachegrind(program, Machine()), running(program, Machine(), focus=Focus(explain=True))
    )
    remark = f"{ours:.2f} s against {theirs:.2f} s"
    yield Figure("--explain with its trials, over cachegrind", ours / theirs, "x", 4, remark=remark)
    Path("blocks.c").write_text(BLOCKS)
    few, many = (
        profile(f"run blocks.c --explain --no-perf --out blocks -- {n}") for n in (10**5, 10**6)
    )
    yield Figure("memory of --explain with a million live blocks", many.megabytes, "MB", 500)
    yield Figure("its time over that with a tenth of them", many.seconds / few.seconds, "x", 10)


def _against_callgrind() -> Figure:
    (variant,), _ = expand(AES)
    program = prepare(variant, DEFAULT_TIMEOUT).program

    def callgrind() -> None:
        with files.scratch_folder() as scratch:
            flags = [*SIMULATION, *valgrind.EXACT_FLAGS, f"--callgrind-out-file={scratch}/out"]
            valgrind.run(program, "callgrind", flags, scratch)

    theirs, ours = in_turns(callgrind, running(AES, Machine(), focus=Focus(calls=True)))
    return Figure(
        "--calls, over callgrind",
        ours / theirs,
        "x",
        0.8,
        remark=f"{ours:.2f} s against {theirs:.2f} s",
    )
