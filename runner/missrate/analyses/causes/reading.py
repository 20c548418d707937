"""Turns the simulator's `causes` into an Explanation."""

from collections import Counter
from collections.abc import Sequence

from missrate.model.counts import Counts
from missrate.model.explanation import OUTCOMES, Eviction, Explanation, Outcomes, Samples
from missrate.model.geometry import Level
from missrate.model.record import Record
from missrate.tools.tracer.findings import Findings, Row


class Counted(Record):
    level: Level
    outcomes: list[str]
    by_region: list[Row]
    by_set: list[Row]
    evictions: list[tuple[int, int, int]]
    """The evicting region, the evicted one, and how often."""
    conflicts: list[tuple[int, int, int]]
    distances: list[tuple[int, int]]
    samples: list[tuple[int, int, int, int]]
    """A time, an address, a region and an outcome."""


def explanation(findings: Findings, names: Sequence[str] = ()) -> Explanation:
    """`names` may stand in for the regions' own."""
    names = names or findings.region_names()
    first, *below = findings.answers("causes", Counted)
    found = _explain(findings, first, names)
    found.below = {causes.level: _explain(findings, causes, names) for causes in below}
    return found


def by_name(rows: Sequence[Row], columns: Sequence[str], names: Sequence[str]) -> dict[str, Counts]:
    """Regions that share a name, such as two files' static `table`, are shown as one."""
    sums: dict[str, Counter[str]] = {}
    for region, row in enumerate(rows):
        if any(row):
            sums.setdefault(names[region], Counter()).update(dict(zip(columns, row, strict=True)))
    return {name: dict(counts) for name, counts in sums.items()}


def _explain(findings: Findings, causes: Counted, names: Sequence[str]) -> Explanation:
    rows = by_name(causes.by_region, causes.outcomes, names)
    reuse, within = [], 0
    for lines, count in causes.distances:
        within += count
        reuse.append((lines, within))
    return Explanation(
        symbols={name: Outcomes(**counts) for name, counts in rows.items()},
        addresses={data.name: data.low for data in findings.plan.layout.data if data.name in rows},
        sets=[Outcomes(**dict(zip(causes.outcomes, row, strict=True))) for row in causes.by_set],
        evictions=_evictions(causes, names),
        reuse=reuse,
        samples=Samples(
            time=[sample[0] for sample in causes.samples],
            address=[sample[1] for sample in causes.samples],
            symbol=[names[sample[2]] for sample in causes.samples],
            outcome=[OUTCOMES.index(causes.outcomes[sample[3]]) for sample in causes.samples],
        ),
    )


def _evictions(causes: Counted, names: Sequence[str]) -> list[Eviction]:
    pairs: dict[tuple[str, str], Eviction] = {}

    def pair(evictor: int, victim: int) -> Eviction:
        key = names[evictor], names[victim]
        return pairs.setdefault(key, Eviction(evictor=key[0], victim=key[1]))

    for evictor, victim, count in causes.evictions:
        pair(evictor, victim).lines += count
    for evictor, victim, count in causes.conflicts:
        pair(evictor, victim).conflict_misses += count
    return sorted(pairs.values(), key=lambda e: (-e.conflict_misses, -e.lines, e.evictor, e.victim))
