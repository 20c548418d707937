"""What native samples come to, and how implementations compare."""

from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from missrate.analysis import labels
from missrate.analysis.statistics import is_unstable, median_interval, noise_range, overlap
from missrate.model.identity import Identity
from missrate.model.result import Measurement, Timing

WITHIN_NOISE = "within the noise"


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


def some(names: Sequence[str], most: int = 8) -> str:
    """A list for a sentence. The names may hold commas."""
    rest = f"; and {len(names) - most} more" if len(names) > most else ""
    return "; ".join(names[:most]) + rest


def same_work(measurements: Sequence[Measurement]) -> list[list[Measurement]]:
    """Timed measurements that differ only in the implementation, in the ladder's order."""
    groups: dict[Identity, list[Measurement]] = {}
    for each in measurements:
        if each.timing:
            work = Identity.of({"target": each.target, **each.parameters})
            groups.setdefault(work, []).append(each)
    return list(groups.values())


def ticks(measurement: Measurement) -> float:
    assert measurement.timing
    return speed(measurement.timing).ticks


def within_noise(one: Measurement, other: Measurement) -> bool:
    """Whether two timings of the same work are too close to tell apart."""
    assert one.timing and other.timing
    return overlap(noise_range(one.timing.ticks), noise_range(other.timing.ticks))


def about_ladders(measurements: Sequence[Measurement], most: int = 4) -> list[str]:
    groups = [group for group in same_work(measurements) if len(group) > 1]
    names = [name for name in labels.varying([group[0] for group in groups]) if name != "impl"]
    sentences = []
    for group in groups if len(groups) <= most else (groups[0], groups[-1]):
        where = f"With {labels.label(group[0], names)}: " if names else ""
        sentences.append(f"{where}{_about_ladder(group)}.")
    return sentences


def _about_ladder(group: Sequence[Measurement]) -> str:
    ours = [each for each in group if each.timing and not each.timing.is_peer]
    best, first = min(ours, key=ticks), ours[0]
    tied = [each for each in ours if each is not best and within_noise(each, best)]
    parts = []
    if best is not first and ticks(best) and not within_noise(first, best):
        parts.append(f"is {significant(ticks(first) / ticks(best))} times as fast as {first.impl}")
    if tied:
        parts.append(f"is {WITHIN_NOISE} of {' and '.join(each.impl for each in tied)}")
    parts = parts or ["is the fastest of ours"]
    for peer in group[len(ours) :]:
        if within_noise(peer, best):
            parts.append(f"is {WITHIN_NOISE} of {peer.impl}")
        elif ticks(peer):
            parts.append(f"takes {ticks(best) / ticks(peer):.2f} of {peer.impl}'s time")
    return f"{best.impl} {', and '.join(parts)}"
