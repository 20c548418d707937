"""The tracer on one machine against cachegrind, and on a trace file against Dinero IV."""

import shutil
import subprocess
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import median

from measure import Figure, profile, seconds
from missrate.experiment.executor import Executor
from missrate.experiment.focus import Focus
from missrate.experiment.run import RunRequest, run
from missrate.machine.keys import MachineKeys
from missrate.model.machine import Machine
from missrate.targets.request import TargetRequest

AES = TargetRequest(("aes",), parameters={"bytes": "8M"})
TURNS = 3
TRACE_LINES = 10_000_000


def machine(**keys: object) -> Machine:
    return MachineKeys.model_validate(keys).applied_to_one(Machine())


def running(target: TargetRequest, on: Machine, **more: object) -> Callable[[], object]:
    return partial(run, RunRequest(target, [on], 0, **more), Executor())


def in_turns(*works: Callable[[], object]) -> list[float]:
    """The median time on the clock of each, with all of them built."""
    turns = [[seconds(work)[1] for work in works] for _ in range(TURNS)]
    return [median(column) for column in zip(*turns, strict=True)]


def figures() -> Iterator[Figure]:
    small = machine(D1="4K,2,64")
    deep = machine(D1="4K,2,64", L2="256K,8,64", TLB="64,4,4K", prefetch="stride")
    running(TargetRequest(("aes",)), small, engine="tracer")()
    theirs, *ours = in_turns(
        running(AES, small),
        running(AES, small, engine="tracer"),
        running(AES, small, focus=Focus(explain=True)),
        running(AES, deep),
    )
    names = ("--engine tracer", "--explain", "three levels, TLB and stride prefetcher")
    for name, time, target in zip(names, ours, (1, 3, 2), strict=True):
        remark = f"{time:.2f} s against {theirs:.2f} s"
        yield Figure(f"{name}, over cachegrind", time / theirs, "x", target, remark=remark)
    explained = profile("run aes --bytes 8M --D1 4K,2,64 --explain --no-perf --out explained")
    yield Figure("memory of --explain", explained.megabytes, "MB", 300)
    yield _against_dinero()


def _against_dinero() -> Figure:
    name = "a din file of 10 million lines, over Dinero IV"
    if not shutil.which("dineroIV"):
        return Figure(name, None, "x", remark="dineroIV is not on PATH")
    _write_trace(Path("trace.din"))
    shapes = {"l1-i": (1024, 2), "l1-d": (1024, 2), "l2-u": (16384, 8)}
    options = [
        word
        for cache, (size, ways) in shapes.items()
        for word in (f"-{cache}size", size, f"-{cache}assoc", ways, f"-{cache}bsize", 32)
    ]

    def dinero() -> None:
        with Path("trace.din").open() as trace:
            argv = ["dineroIV", "-informat", "d", *map(str, options)]
            subprocess.run(argv, stdin=trace, stdout=subprocess.DEVNULL, check=True)

    two_levels = machine(I1="1K,2,32", D1="1K,2,32", LL="16K,8,32", pass_writes=True)
    theirs, ours = in_turns(dinero, running(TargetRequest(("trace.din",)), two_levels))
    return Figure(name, ours / theirs, "x", 0.5, remark=f"{ours:.2f} s against {theirs:.2f} s")


def _write_trace(path: Path) -> None:
    """The start of a matrix product's own run."""
    profile("run matmul --n 128 --no-perf --trace din --save-trace whole.din --out saved")
    with Path("whole.din").open() as whole, path.open("w") as trace:
        trace.writelines(next(whole) for _ in range(TRACE_LINES))
