"""Where a sweep's curves bend, in words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from missrate.analysis import rates, sharing
from missrate.analysis.findings import why_not_ranked
from missrate.analysis.rates import Rate
from missrate.model.geometry import Geometry, resolve_ways
from missrate.model.grid import Grid
from missrate.model.result import Measurement
from missrate.model.units import format_bytes, plural

# A curve has flattened once no more than this part of its whole fall is still to come.
FLAT_IN_SIZE = 0.01
FLAT_IN_WAYS = 0.05


@dataclass(frozen=True)
class Surface:
    """One variant's miss rate over a grid."""

    grid: Grid
    measurements: Sequence[Measurement]
    kind: rates.RateKind
    by_cache: dict[Geometry, Rate]

    @classmethod
    def of(cls, grid: Grid, measurements: Sequence[Measurement]) -> "Surface":
        kind = rates.local_kind(grid.level, measurements[0])
        by_cache = {
            each.machine.cache(grid.level): rate
            for each in measurements
            if each.machine and (rate := kind.of(each.counts))
        }
        return cls(grid, measurements, kind, by_cache)

    def at(self, size: int, ways: int, line: int) -> Rate | None:
        if not (size and line):
            return None
        return self.by_cache.get(
            Geometry(size=size, ways=resolve_ways(size, ways, line), line=line)
        )

    @cached_property
    def usual_line(self) -> int:
        return min({cache.line for cache in self.by_cache}, key=lambda line: (abs(line - 64), line))

    def by_size(self) -> dict[Geometry, Rate]:
        """At the usual line, each size with the most ways that it has in the grid."""
        same_line = [cache for cache in self.by_cache if cache.line == self.usual_line]
        widest = {cache.size: cache for cache in sorted(same_line, key=lambda c: (c.size, c.ways))}
        return {cache: self.by_cache[cache] for cache in widest.values()}

    def by_ways(self, size: int) -> dict[int, Rate]:
        caches = [c for c in self.by_cache if (c.size, c.line) == (size, self.usual_line)]
        return {c.ways: self.by_cache[c] for c in sorted(caches, key=lambda cache: cache.ways)}


def about(surface: Surface) -> list[str]:
    if len(surface.by_cache) == 1:
        ((cache, rate),) = surface.by_cache.items()
        return [f"With {cache.in_words()}: {rate.part:,} misses in {rate.whole:,} ({rate})."]
    sentences = [*(_coherence(surface) or _size(surface)), *_ways(surface), *_line(surface)]
    if why_not_ranked(surface.measurements):
        return ["What follows may hold for the simulation alone: the notes say why.", *sentences]
    return sentences


def _coherence(surface: Surface) -> list[str]:
    """If most misses are coherence misses at every point, the curve's bends say little."""
    shares = [
        Rate(sharing.misses(each.counts), rate.part).percent or 0
        for each in surface.measurements
        if (rate := surface.kind.of(each.counts))
    ]
    if surface.grid.level != "D1" or min(shares, default=0) <= 50:
        return []
    return [
        f"At every point, {rates.format_percent(min(shares))} or more of the misses are coherence "
        "misses, which a larger cache does not avoid. `profile run` names the contended lines."
    ]


def _flat_from(misses: Sequence[int], part: float) -> int:
    """The first index from which the curve stays near its lowest."""
    near = min(misses) + part * (max(misses) - min(misses))
    return max((at + 1 for at, count in enumerate(misses) if count > near), default=0)


def _size(surface: Surface) -> Iterator[str]:
    curve = surface.by_size()
    caches, found = list(curve), list(curve.values())
    misses = [rate.part for rate in found]
    if len(curve) < 2:
        return
    setting = f"With {surface.usual_line}-byte lines and the most ways"
    if max(misses) == min(misses):
        yield f"{setting}, size makes no difference: {found[0]} at every one."
        return
    step = max(range(1, len(misses)), key=lambda at: misses[at - 1] - misses[at])
    if misses[step] < misses[step - 1]:
        yield (
            f"{setting}, the steepest fall is from {format_bytes(caches[step - 1].size)} to "
            f"{format_bytes(caches[step].size)}: {found[step - 1]} to {found[step]}."
        )
    flat = _flat_from(misses, FLAT_IN_SIZE)
    if flat >= len(misses) - 1:
        yield f"The curve has not flattened by {format_bytes(caches[-1].size)}; try larger sizes."
        return
    size, first = caches[flat].size, surface.measurements[0]
    whole_run = surface.grid.level == "D1" and not (first.function or first.only)
    fitting = [
        f"the {what} ({format_bytes(needed)}) fit"
        for what, needed in first.hot_data.items()
        if whole_run and size / 4 <= needed <= size
    ]
    yield (
        f"The knee is at {format_bytes(size)}{''.join(f', where {each}' for each in fitting)}: "
        f"from {found[flat]} there, a larger cache gains little "
        f"({found[-1]} at {format_bytes(caches[-1].size)})."
    )


def _ways(surface: Surface) -> Iterator[str]:
    curves = {size: c for size in surface.grid.sizes if len(c := surface.by_ways(size)) > 1}
    if not curves:
        return

    def gain(size: int) -> int:
        misses = [rate.part for rate in curves[size].values()]
        return misses[0] - min(misses)

    # Both the misses removed and their share count: 6% to 0% says more than 73% to 66%.
    size = max(curves, key=lambda s: gain(s) ** 2 / (next(iter(curves[s].values())).part or 1))
    if gain(size) == 0:
        yield "More ways help at no size."
        return
    ways, found = list(curves[size]), list(curves[size].values())
    near = min(rate.part for rate in found) + FLAT_IN_WAYS * gain(size)
    enough = next(at for at, rate in enumerate(found) if rate.part <= near)
    beyond = f"More ways stop helping there ({found[-1]} with {ways[-1]})."
    yield (
        f"Ways matter most at {format_bytes(size)}: {found[0]} with {plural(ways[0], 'way')}, "
        f"{found[enough]} with {ways[enough]}. "
        + (beyond if enough < len(ways) - 1 else "That is the most in the grid.")
    )


def _line(surface: Surface) -> Iterator[str]:
    best: dict[int, Geometry] = {}
    for cache in sorted(surface.by_cache, key=lambda c: (surface.by_cache[c].part, c.line)):
        best.setdefault(cache.size, cache)
    if len({cache.line for cache in surface.by_cache}) < 2:
        return
    choices = [
        size for size in best if len({c.line for c in surface.by_cache if c.size == size}) > 1
    ]
    ends = dict.fromkeys([min(choices), max(choices)] if choices else [])
    if words := [f"{best[size].line}-byte lines in {format_bytes(size)}" for size in ends]:
        yield f"The fewest misses come with {', and with '.join(words)}."
