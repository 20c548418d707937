"""What native samples come to, and how implementations compare."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import median

from missrate.analysis import labels, words
from missrate.analysis.statistics import is_unstable, median_interval, noise_range, overlap
from missrate.analysis.weights import ASKED, Finding, share_saved
from missrate.model.identity import Identity
from missrate.model.result import Measurement, Timing
from missrate.model.units import first_few

MOST_LADDERS = 4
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


def some(names: Sequence[str]) -> str:
    """A list for a sentence. The names may hold commas."""
    return first_few(names, 8, "; ")


def same_work(measurements: Sequence[Measurement]) -> list[list[Measurement]]:
    """Timed measurements that differ only in the implementation, in the ladder's order."""
    groups: dict[Identity, list[Measurement]] = {}
    for run in measurements:
        if run.timing:
            work = Identity.of({"target": run.target, **run.parameters})
            groups.setdefault(work, []).append(run)
    return list(groups.values())


def timing_of(measurement: Measurement) -> Timing:
    assert measurement.timing
    return measurement.timing


def ticks(measurement: Measurement) -> float:
    return speed(timing_of(measurement)).ticks


def within_noise(one: Measurement, other: Measurement) -> bool:
    """Whether two timings of the same work are too close to tell apart."""
    return overlap(noise_range(timing_of(one).ticks), noise_range(timing_of(other).ticks))


def about_ladders(measurements: Sequence[Measurement]) -> list[Finding]:
    """The largest job's findings come first: a small one mostly times the setting up."""
    groups = [group for group in same_work(measurements) if len(group) > 1]
    firsts = [group[0] for group in groups]
    cases = words.names(firsts, [name for name in labels.varying(firsts) if name != "impl"])
    named = sorted(zip(cases, groups, strict=True), key=lambda pair: -length(pair[1][0]))
    return [
        Finding(f"With {case}, {finding.text}" if case else finding.text, finding.weight)
        for case, group in (named if len(named) <= MOST_LADDERS else (named[0], named[-1]))
        for finding in _about_ladder(group)
    ]


def length(measurement: Measurement) -> float:
    """The ticks that one whole call takes."""
    return median(timing_of(measurement).ticks)


def _about_ladder(group: Sequence[Measurement]) -> Iterator[Finding]:
    ours = [run for run in group if run.timing and not run.timing.is_peer]
    best, slowest = min(ours, key=ticks), max(ours, key=ticks)
    tied = [run.impl for run in ours if run is not best and within_noise(run, best)]
    if len(tied) == len(ours) - 1 and tied:
        yield Finding(f"{best.impl} is {WITHIN_NOISE} of {words.listed(tied)}.", ASKED)
    elif len(ours) > 1 and ticks(best):
        place = f"{WITHIN_NOISE} of {words.listed(tied)}, and" if tied else "our fastest:"
        yield Finding(f"{best.impl} is {place} {_times_as_fast(best, slowest)}.", ASKED)
    for peer in group[len(ours) :]:
        if within_noise(peer, best):
            yield Finding(f"{best.impl} is {WITHIN_NOISE} of the library {peer.impl}.", ASKED / 2)
        elif ticks(peer) and ticks(best):
            fast, slow = sorted((best, peer), key=ticks)
            weight = (ASKED + share_saved(ticks(fast), ticks(slow))) / 2
            yield Finding(f"{_name(fast)} is {_times_as_fast(fast, slow)}.", weight)
    steps = [
        (a, b) for a, b in pairwise(ours) if 0 < ticks(b) < ticks(a) and not within_noise(a, b)
    ]
    if len(ours) > 2 and steps:
        slow, fast = max(steps, key=lambda step: ticks(step[0]) / ticks(step[1]))
        if (slow.impl, fast.impl) != (slowest.impl, best.impl):
            yield Finding(
                f"{fast.impl} gains most over the version before it: it is "
                f"{_times_as_fast(fast, slow)}.",
                share_saved(ticks(fast), ticks(slow)) / 2,
            )


def _name(measurement: Measurement) -> str:
    return measurement.impl + (", a library," if timing_of(measurement).is_peer else "")


def _times_as_fast(fast: Measurement, slow: Measurement) -> str:
    return f"{significant(ticks(slow) / ticks(fast))} times as fast as {_name(slow).rstrip(',')}"
