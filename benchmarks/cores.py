"""Four threads on four cores, against cachegrind, which runs them one at a time."""

from collections.abc import Iterator
from pathlib import Path

from measure import Figure, profile
from missrate.model.machine import Machine
from missrate.targets.request import TargetRequest
from tracer import bare_cachegrind, in_turns, machine, running

PROGRAM = str(Path(__file__).resolve().with_name("threads.c"))


def figures() -> Iterator[Figure]:
    four = machine(cores=4)
    running(_target("busy", 1), four)()
    for name, kind, turns, target in (
        ("four busy threads", "busy", 1_500_000, 2.5),
        ("a lock every 100 instructions", "locking", 400_000, 10),
    ):
        program = _target(kind, turns)
        theirs, ours = in_turns(bare_cachegrind(program, Machine()), running(program, four))
        remark = f"{ours:.2f} s against {theirs:.2f} s"
        yield Figure(f"{name}, over cachegrind", ours / theirs, "x", target, remark=remark)
    long_run = profile(f"run {PROGRAM} --cores 4 --no-perf --out long -- unequal 30000000")
    yield Figure("memory with one thread 1,000 times the others", long_run.megabytes, "MB", 300)


def _target(kind: str, turns: int) -> TargetRequest:
    return TargetRequest((PROGRAM,), arguments=(kind, str(turns)))
