"""What the benchmarks share: running a command for its costs, and stating a target."""

import os
import shlex
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import median

PROFILE = str(Path(sys.executable).parent / "profile")


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float
    """Of the largest process."""


@dataclass(frozen=True)
class Figure:
    name: str
    value: float | None
    unit: str
    at_most: float | None = None
    at_least: float | None = None
    remark: str = ""

    def __str__(self) -> str:
        if self.value is None:
            return f"{self.name:58} not measured: {self.remark}"
        target, met = "", True
        if self.at_most is not None:
            target, met = f"at most {self.at_most:g}", self.value <= self.at_most
        if self.at_least is not None:
            target, met = f"at least {self.at_least:g}", self.value >= self.at_least
        verdict = ("met" if met else "MISSED") if target else ""
        return (
            f"{self.name:58} {self.value:8.2f} {self.unit:3} {target:14} {verdict:7}{self.remark}"
        )


def seconds(work: Callable[..., object], *arguments: object) -> tuple[float, float]:
    """CPU time, ours and our children's, and time on the clock."""
    cpu, clock = sum(os.times()[:4]), time.perf_counter()
    work(*arguments)
    return sum(os.times()[:4]) - cpu, time.perf_counter() - clock


def cost(*argv: str) -> Cost:
    start = time.perf_counter()
    # Through GNU time, because a child of ours would inherit our own peak of memory.
    timed = ["time", "-f", "%U %S %M", "-o", "cost", *argv]
    subprocess.run(timed, stdout=subprocess.DEVNULL, check=True)
    user, system, kilobytes = map(float, Path("cost").read_text().split())
    return Cost(time.perf_counter() - start, user + system, kilobytes / 1024)


def profile(line: str) -> Cost:
    return cost(PROFILE, *shlex.split(line))


def middle(costs: list[Cost]) -> Cost:
    return Cost(
        median(each.seconds for each in costs),
        median(each.cpu_seconds for each in costs),
        max(each.megabytes for each in costs),
    )
