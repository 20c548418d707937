"""Rates, each kept with its numerator and denominator."""

from dataclasses import dataclass, replace

from missrate.model import counts as events
from missrate.model.counts import Counts, total
from missrate.model.result import Measurement

# Below this, misses or mispredicts are too few to be worth a reader's attention.
NOTABLE_PERCENT = 1.0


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
    per: int = 100

    @property
    def formula(self) -> str:
        return f"{self.per} * ({' + '.join(self.part)}) / ({' + '.join(self.whole)})"

    def of(self, counts: Counts) -> Rate | None:
        part, whole = total(counts, self.part), total(counts, self.whole)
        return None if part is None or whole is None else Rate(part, whole)


_MISS, _MISPREDICT = ("miss", "misses"), ("mispredict", "mispredicts")
D1 = RateKind("D1 miss rate", events.D1_MISSES, events.DATA_ACCESSES, _MISS, "data accesses")
I1 = RateKind("I1 miss rate", ("I1mr",), events.INSTRUCTIONS, _MISS, "instructions")
MISPREDICT = RateKind(
    "Mispredict rate", events.MISPREDICTS, events.BRANCHES, _MISPREDICT, "branches"
)
CONDITIONAL = RateKind(
    "Conditional mispredict rate", ("Bcm",), ("Bc",), _MISPREDICT, "conditional branches"
)
MPKI = RateKind(
    "Mispredicts per 1,000 instructions",
    CONDITIONAL.part,
    events.INSTRUCTIONS,
    _MISPREDICT,
    "instructions",
    per=1000,
)
BTB = RateKind("Target buffer miss rate", ("btb_misses",), ("btb_lookups",), _MISS, "lookups")
RETURNS = RateKind(
    "Return mispredict rate", ("return_mispredicts",), ("returns",), _MISPREDICT, "returns"
)
READS = RateKind("D1 read miss rate", ("D1mr",), ("Dr",), _MISS, "reads")
WRITES = RateKind("D1 write miss rate", ("D1mw",), ("Dw",), _MISS, "writes")
TLB = RateKind("TLB miss rate", ("TLB_misses",), events.DATA_ACCESSES, _MISS, "data accesses")


def lower_level_kinds(level: str) -> list[RateKind]:
    """A lower level's misses over what arrives at it. The first whose counts are there applies:
    with fetches before without, and counted arrivals before the first level's misses."""
    fetch_misses, *data_misses = events.MISSES[level]
    name, misses = f"{level} miss rate", (fetch_misses, *data_misses)
    fetches, data = f"{level}_fetches", f"{level}_data_accesses"
    return [
        RateKind(name, misses, (fetches, data), _MISS, "accesses that reach it"),
        RateKind(name, misses, events.FIRST_LEVEL_MISSES, _MISS, "first-level misses"),
        RateKind(name, tuple(data_misses), (data,), _MISS, "data accesses that reach it"),
        RateKind(name, tuple(data_misses), events.D1_MISSES, _MISS, "D1 misses"),
    ]


def local_kind(level: str, measurement: Measurement) -> RateKind:
    """Under --only, fetches are left out: the rate is that of the chosen data."""
    if level in ("I1", "D1"):
        return I1 if level == "I1" else D1
    kinds = lower_level_kinds(level)[2 if measurement.only else 0 :]
    return next((kind for kind in kinds if kind.of(measurement.counts)), kinds[-1])


def global_kind(level: str, measurement: Measurement) -> RateKind:
    """A level's misses over all the program's accesses of the kinds that it takes."""
    local = local_kind(level, measurement)
    if level in ("I1", "D1"):
        return local
    if events.MISSES[level][0] not in local.part:
        return replace(local, whole=events.DATA_ACCESSES, whole_noun="data accesses")
    whole = events.INSTRUCTIONS + events.DATA_ACCESSES
    return replace(local, whole=whole, whole_noun="fetches and data accesses")


def mispredict_kind(counts: Counts) -> RateKind:
    """A trace of branches has only the conditional ones."""
    return CONDITIONAL if "Bcm" in counts and "Bim" not in counts else MISPREDICT


def headline(measurement: Measurement) -> list[RateKind]:
    lower = [local_kind(level, measurement) for level in ("L2", "LL")]
    return [D1, mispredict_kind(measurement.counts), I1, *lower, TLB]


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
