"""What native samples come to, and how implementations compare."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from missrate.analysis import labels
from missrate.analysis.statistics import is_unstable, median_interval
from missrate.model.result import Measurement, Timing


@dataclass(frozen=True)
class Speed:
    """In ticks for each unit: the median, and its 95% confidence interval."""

    ticks: float
    low: float
    high: float
    per_second: float
    unstable: bool


def speed(timing: Timing) -> Speed:
    samples = [ticks / timing.units for ticks in timing.ticks]
    middle = median(samples)
    per_second = timing.ticks_per_second / middle if middle else 0
    return Speed(middle, *median_interval(samples), per_second, is_unstable(samples))


def significant(value: float) -> str:
    """Three figures at least, and no false precision after the point."""
    return f"{value:,.0f}" if abs(value) >= 99.95 else f"{value:#.3g}"


def same_work(measurements: Sequence[Measurement]) -> list[list[Measurement]]:
    """Timed measurements that differ only in the implementation, in the ladder's order."""
    groups: dict[str, list[Measurement]] = {}
    for each in measurements:
        if each.timing:
            groups.setdefault(repr([each.target, each.parameters]), []).append(each)
    return list(groups.values())


def ticks(measurement: Measurement) -> float:
    assert measurement.timing
    return speed(measurement.timing).ticks


def about_ladders(measurements: Sequence[Measurement], most: int = 4) -> list[str]:
    groups = [group for group in same_work(measurements) if len(group) > 1]
    names = [name for name in labels.varying([group[0] for group in groups]) if name != "impl"]
    sentences = []
    for group in groups if len(groups) <= most else (groups[0], groups[-1]):
        ours = [each for each in group if each.timing and not each.timing.is_peer]
        best, first = min(ours, key=ticks), ours[0]
        parts = [f"{best.impl} is the fastest of ours"]
        if best is not first and ticks(best):
            times = significant(ticks(first) / ticks(best))
            parts = [f"{best.impl} is {times} times as fast as {first.impl}"]
        parts += [
            f"takes {ticks(best) / ticks(peer):.2f} of {peer.impl}'s time"
            for peer in group[len(ours) :]
            if ticks(peer)
        ]
        where = f"With {labels.label(first, names)}: " if names else ""
        sentences.append(f"{where}{', and '.join(parts)}.")
    return sentences
