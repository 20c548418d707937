"""Four threads on four cores, against cachegrind, which runs them one at a time."""

from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from measure import Figure, profile
from missrate.experiment.prepared import DEFAULT_TIMEOUT, prepare
from missrate.model.machine import Machine
from missrate.targets.request import TargetRequest
from missrate.targets.variants import expand
from missrate.tools import cachegrind
from tracer import in_turns, machine, running

PROGRAM = str(Path(__file__).resolve().with_name("threads.c"))


def figures() -> Iterator[Figure]:
    four = machine(cores=4)
    running(_target("busy", 1), four)()
    for name, kind, turns, target in (
        ("four busy threads", "busy", 1_500_000, 3),
        ("a lock every 100 instructions", "locking", 400_000, 10),
    ):
        program = _target(kind, turns)
        # A run under cachegrind is followed by a check for threads, which is not cachegrind's time.
        theirs, ours = in_turns(bare_cachegrind(program), running(program, four))
        remark = f"{ours:.2f} s against {theirs:.2f} s"
        yield Figure(f"{name}, over cachegrind", ours / theirs, "x", target, remark=remark)
    long_run = profile(f"run {PROGRAM} --cores 4 --no-perf --out long -- unequal 30000000")
    yield Figure("memory with one thread 1,000 times the others", long_run.megabytes, "MB", 300)


def _target(kind: str, turns: int) -> TargetRequest:
    return TargetRequest((PROGRAM,), arguments=(kind, str(turns)))


def bare_cachegrind(target: TargetRequest) -> Callable[[], object]:
    (variant,), _ = expand(target)
    return partial(cachegrind.simulate, prepare(variant, DEFAULT_TIMEOUT).program, Machine())
