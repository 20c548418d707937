"""Runs c/bench's timer on kernels that are built as libraries."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

from missrate.host import files, process
from missrate.host.resources import DATA, flags
from missrate.host.toolchain import build_own
from missrate.model.errors import InputError, TargetError

PARTS = ("message", "setup", "whole")
COUNTERS = ("task-clock", "cycles", "instructions")
_REFUSED = 2


@dataclass(frozen=True)
class Contestant:
    library: Path
    part: str
    jobs: bytes
    """One packed job for each thread."""


@dataclass
class Samples:
    """For one call, less what an empty sample takes."""

    version: str
    calls: int = 0
    ticks: list[float] = field(default_factory=list)
    counters: dict[str, list[float]] = field(default_factory=dict)
    answer: bytes = b""


@dataclass(frozen=True)
class Race:
    samples: list[Samples]
    cpu: int
    overhead_ticks: float
    ticks_per_second: float
    command: str = ""


def race(contestants: Sequence[Contestant], rounds: int, cpu: int | None, timeout: float) -> Race:
    sources = map(str, sorted(DATA.glob("c/bench/*.c")))
    step = ["gcc", *flags("TIMER_CFLAGS"), *sources, "-ldl", "-o", "timer"]
    argv = [str(build_own("timer", [step]) / "timer"), str(-1 if cpu is None else cpu), str(rounds)]
    with files.scratch_folder() as scratch:
        job_files: dict[bytes, str] = {}
        for index, contestant in enumerate(contestants):
            if contestant.jobs not in job_files:
                job_files[contestant.jobs] = f"{index}.jobs"
                (scratch / job_files[contestant.jobs]).write_bytes(contestant.jobs)
            argv += [str(contestant.library), str(PARTS.index(contestant.part))]
            argv += [job_files[contestant.jobs], f"{index}.answer"]
        command = process.Command(argv, cwd=scratch)
        finished = process.run(command, timeout=timeout, keep=1 << 28)
        if finished.timed_out:
            raise TargetError(f"Timing took over {timeout:g} s. Ask for less, or raise --timeout.")
        if finished.status == _REFUSED:
            raise InputError(f"The timer gave up: {finished.errors.removeprefix('timer: ')}.")
        if finished.status:
            raise TargetError(f"A kernel crashed while being timed (status {finished.status}).")
        result = parse(finished.text, str(command))
        for index, samples in enumerate(result.samples):
            samples.answer = (scratch / f"{index}.answer").read_bytes()
    return result


def parse(printed: str, command: str) -> Race:
    rows: dict[str, list[str]] = {"version": [], "sample": [], "clock": []}
    for line in printed.splitlines():
        kind, _, rest = line.partition(" ")
        rows[kind].append(rest)
    numbers = [[*map(int, row.split())] for row in rows["sample"]]
    empty = [median(column) for column in zip(*(r[2:] for r in numbers if r[0] < 0), strict=True)]
    found = [Samples(version) for version in rows["version"]]
    for index, calls, ticks, *counts in numbers:
        if index >= 0:
            found[index].calls = calls
            found[index].ticks.append(max(ticks - empty[0], 0) / calls)
            for name, count, own in zip(COUNTERS, counts, empty[1:], strict=True):
                if count >= 0 and own >= 0:
                    found[index].counters.setdefault(name, []).append(max(count - own, 0) / calls)
    cpu, ticks, nanoseconds = map(int, rows["clock"][0].split())
    return Race(found, cpu, empty[0], 1e9 * ticks / nanoseconds, command)
