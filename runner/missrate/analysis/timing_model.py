"""Cycles of an in-order processor that waits for every access. Nothing overlaps."""

from dataclasses import dataclass

from missrate.model import counts as events
from missrate.model.counts import total
from missrate.model.result import Measurement


@dataclass(frozen=True)
class Term:
    name: str
    formula: str
    count: int
    latency: float

    @property
    def cycles(self) -> float:
        return self.count * self.latency


@dataclass(frozen=True)
class Estimate:
    terms: list[Term]
    clock_mhz: float
    amat: float | None
    """Average cycles of a data access."""
    amat_formula: str

    @property
    def cycles(self) -> float:
        return sum(term.cycles for term in self.terms)

    @property
    def seconds(self) -> float:
        return self.cycles / (1e6 * self.clock_mhz)


def estimate(measurement: Measurement) -> Estimate | None:
    """None unless the machine has latencies and every count that they need was taken."""
    machine, counts = measurement.machine, measurement.counts
    if not (machine and (timing := machine.timing)):
        return None
    parts: list[tuple[str, tuple[str, ...], float]]
    parts = [("executing", events.INSTRUCTIONS, timing.instruction)]
    if machine.has_caches:
        parts += [
            ("I1", events.INSTRUCTIONS, timing.I1),
            ("D1", events.DATA_ACCESSES, timing.D1),
            ("LL", events.FIRST_LEVEL_MISSES, timing.LL),
            ("memory", events.LL_MISSES, timing.memory),
        ]
    else:
        parts += [("memory", events.INSTRUCTIONS + events.DATA_ACCESSES, timing.memory)]
    terms = []
    for name, group, latency in [*parts, ("mispredicts", events.MISPREDICTS, timing.mispredict)]:
        if (count := total(counts, group)) is None:
            return None
        terms.append(Term(name, " + ".join(group), count, latency))

    if not machine.has_caches:
        return Estimate(terms, timing.clock_mhz, timing.memory, f"{timing.memory:g}")
    accesses = counts["Dr"] + counts["Dw"]
    waited = (counts["D1mr"] + counts["D1mw"]) * timing.LL
    waited += (counts["DLmr"] + counts["DLmw"]) * timing.memory
    formula = (
        f"{timing.D1:g} + ((D1mr + D1mw) x {timing.LL:g} + (DLmr + DLmw) x {timing.memory:g}) / "
        "(Dr + Dw)"
    )
    amat = timing.D1 + waited / accesses if accesses else None
    return Estimate(terms, timing.clock_mhz, amat, formula)
