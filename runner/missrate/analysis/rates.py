"""Rates, each kept with its numerator and denominator."""

from dataclasses import dataclass

from missrate.model import counts as events
from missrate.model.counts import Counts, total


@dataclass(frozen=True)
class Rate:
    part: int
    whole: int

    @property
    def percent(self) -> float | None:
        return 100 * self.part / self.whole if self.whole else None

    def __str__(self) -> str:
        return format_percent(self.percent)


@dataclass(frozen=True)
class RateKind:
    name: str
    part: tuple[str, ...]
    whole: tuple[str, ...]
    part_noun: tuple[str, str]
    whole_noun: str

    def of(self, counts: Counts) -> Rate | None:
        part, whole = total(counts, self.part), total(counts, self.whole)
        return None if part is None or whole is None else Rate(part, whole)


_MISS, _MISPREDICT = ("miss", "misses"), ("mispredict", "mispredicts")
D1 = RateKind("D1 miss rate", events.D1_MISSES, events.DATA_ACCESSES, _MISS, "data accesses")
I1 = RateKind("I1 miss rate", ("I1mr",), events.INSTRUCTIONS, _MISS, "instructions")
LL = RateKind(
    "LL miss rate", events.LL_MISSES, events.FIRST_LEVEL_MISSES, _MISS, "first-level misses"
)
MISPREDICT = RateKind(
    "Mispredict rate", events.MISPREDICTS, events.BRANCHES, _MISPREDICT, "branches"
)
READS = RateKind("D1 read miss rate", ("D1mr",), ("Dr",), _MISS, "reads")
WRITES = RateKind("D1 write miss rate", ("D1mw",), ("Dw",), _MISS, "writes")
HEADLINE = (D1, MISPREDICT, I1, LL)
BY_LEVEL = {"D1": D1, "I1": I1, "LL": LL}


def format_percent(percent: float | None) -> str:
    """Never rounds something to nothing, or nearly all to all."""
    if percent is None:
        return "n/a"
    if percent in (0, 100):
        return f"{percent:.0f}%"
    if percent < 0.001:
        return "<0.001%"
    if 99.99 < percent < 100:
        return ">99.99%"
    return f"{percent:.3f}%" if percent < 0.1 else f"{percent:.2f}%"
