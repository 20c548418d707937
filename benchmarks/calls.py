"""--calls, against callgrind with the same simulation."""

from collections.abc import Iterator

from measure import Figure
from missrate.experiment.focus import Focus
from missrate.experiment.prepared import DEFAULT_TIMEOUT, prepare
from missrate.host import files
from missrate.model.machine import Machine
from missrate.targets.request import TargetRequest
from missrate.targets.variants import expand
from missrate.tools import valgrind
from tracer import in_turns, running

# Bytewise AES makes a call for each step of each round.
AES = TargetRequest(("aes",), impl="bytewise", opt="O0", parameters={"bytes": "128K"})
SIMULATION = (
    "--cache-sim=yes",
    "--branch-sim=yes",
    "--I1=32768,8,64",
    "--D1=32768,8,64",
    "--LL=8388608,16,64",
)


def figures() -> Iterator[Figure]:
    (variant,), _ = expand(AES)
    program = prepare(variant, DEFAULT_TIMEOUT).program

    def callgrind() -> None:
        with files.scratch_folder() as scratch:
            flags = [*SIMULATION, *valgrind.EXACT_FLAGS, f"--callgrind-out-file={scratch}/out"]
            valgrind.run(program, "callgrind", flags, scratch)

    theirs, ours = in_turns(callgrind, running(AES, Machine(), focus=Focus(calls=True)))
    yield Figure(
        "--calls, over callgrind",
        ours / theirs,
        "x",
        1,
        remark=f"{ours:.2f} s against {theirs:.2f} s",
    )
