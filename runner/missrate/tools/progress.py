"""How far the programs under Valgrind have come, for the progress bar."""

import contextlib
import re
import time
from collections.abc import Iterator
from contextvars import ContextVar
from pathlib import Path
from typing import NamedTuple

QUIET_SECONDS = 3


class Running(NamedTuple):
    tool: str
    scratch: Path
    started: float
    timeout: float

    def instructions(self) -> int:
        """c/record/valgrind/channel.c adds a line to its log every few million."""
        count = 0
        with contextlib.suppress(OSError):
            for log in self.scratch.glob("*log.*"):
                count += sum(map(int, re.findall(rb"tracer: ran (\d+) more", log.read_bytes())))
        return count


watched: ContextVar[list[Running]] = ContextVar("watched")


@contextlib.contextmanager
def listed(tool: str, scratch: Path, timeout: float) -> Iterator[None]:
    runs, run = watched.get([]), Running(tool, scratch, time.monotonic(), timeout)
    runs.append(run)
    try:
        yield
    finally:
        runs.remove(run)


def describe(runs: list[Running]) -> str:
    """Empty until a run has taken a few seconds. Runs that go side by side are added up."""
    now, runs = time.monotonic(), list(runs)
    if not runs or now - (oldest := runs[0]).started < QUIET_SECONDS:
        return ""
    clock = f"{now - oldest.started:.0f} of at most {oldest.timeout:g} s"
    if count := sum(run.instructions() for run in runs):
        return f"{count // 10**6:,} million instructions, {clock}"
    return f"{clock} (cachegrind gives no count yet)" if oldest.tool == "cachegrind" else clock
