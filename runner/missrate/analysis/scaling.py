"""Speed-up against cores."""

from collections.abc import Sequence
from dataclasses import dataclass

from missrate.analysis import labels
from missrate.model.result import Measurement


@dataclass(frozen=True)
class Point:
    measurement: Measurement
    cores: int
    speed_up: float
    """Over the same run on the fewest cores."""


def curves(measurements: Sequence[Measurement]) -> list[list[Point]]:
    """One for each set of runs that differ in their cores alone, the fewest cores first."""
    groups: dict[object, dict[int, tuple[Measurement, float]]] = {}
    for run in measurements:
        if run.multicore and run.multicore.cycles:
            others = labels.identity(run).ignoring("cores").traits
            groups.setdefault(others, {})[len(run.multicore.cores)] = run, run.multicore.cycles
    return [
        [Point(run, n, group[min(group)][1] / cycles) for n, (run, cycles) in sorted(group.items())]
        for group in groups.values()
        if len(group) > 1
    ]
