"""The figures that a reader may plot: those that the sweep counted, and no others."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from missrate.analysis import rates
from missrate.model.counts import ALL_EVENTS, LEVEL_EVENTS, level_event, total
from missrate.model.result import Measurement


@dataclass(frozen=True)
class Figure:
    """`times` the sum of some counts, over the sum of others if there are any."""

    name: str
    part: tuple[str, ...]
    whole: tuple[str, ...] = ()
    whole_noun: str = ""
    times: int = 1

    def is_known(self, measurement: Measurement) -> bool:
        counts = measurement.counts
        has_whole = not self.whole or bool(total(counts, self.whole))
        return has_whole and total(counts, self.part) is not None


def _rate(kind: rates.RateKind, name: str = "") -> Figure:
    return Figure(name or kind.name, kind.part, kind.whole, kind.whole_noun, kind.per)


def of_cache(level: str, measurement: Measurement) -> Iterator[Figure]:
    kind = rates.local_kind(level, measurement)
    yield _rate(kind)
    yield Figure(f"{level} misses", kind.part)
    yield _rate(replace(rates.MPKI, part=kind.part), f"{level} misses per 1,000 instructions")
    yield _rate(rates.global_kind(level, measurement), f"{level} global miss rate")
    if level == "D1":
        yield from map(_rate, (rates.READS, rates.WRITES))
    yield from map(_rate, rates.headline(measurement))


def of_predictor() -> Iterator[Figure]:
    yield from map(_rate, (rates.MPKI, rates.CONDITIONAL, rates.BTB, rates.RETURNS))
    yield Figure("Mispredicts", rates.CONDITIONAL.part)


def counted(offered: Sequence[Figure], measurements: Sequence[Measurement]) -> list[Figure]:
    """Those that some point has, each under its first name, and then the counts that vary."""
    plain = [
        Figure(meaning[0].upper() + meaning[1:], (event,))
        for event, meaning in events_in(measurements).items()
        if len({point.counts.get(event) for point in measurements}) > 1
    ]
    found: dict[object, Figure] = {}
    for figure in [*dict.fromkeys(offered), *plain]:
        if any(map(figure.is_known, measurements)):
            found.setdefault((figure.part, figure.whole, figure.times), figure)
    return list(found.values())


def events_in(measurements: Sequence[Measurement]) -> dict[str, str]:
    """With their meanings."""
    machine = measurements[0].machine
    level = machine.policy_level if machine else "D1"
    found = {
        event: ALL_EVENTS.get(event, event) for point in measurements for event in point.counts
    }
    for event in found:
        if level != "D1" and event in LEVEL_EVENTS:
            owner = level if level_event(level, event, level) == event else "D1"
            found[event] = f"{owner}: {found[event]}"
    return found
