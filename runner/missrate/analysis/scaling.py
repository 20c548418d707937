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
    for each in measurements:
        if each.multicore and each.multicore.cycles:
            others = labels.identity(each).ignoring("cores").traits
            groups.setdefault(others, {})[len(each.multicore.cores)] = each, each.multicore.cycles
    return [
        [
            Point(each, n, group[min(group)][1] / cycles)
            for n, (each, cycles) in sorted(group.items())
        ]
        for group in groups.values()
        if len(group) > 1
    ]
