"""Where a sweep's curves bend, in words."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from missrate.analysis import labels, rates, sharing, words
from missrate.analysis.findings import about_focus, why_not_ranked
from missrate.analysis.grouping import grouped
from missrate.analysis.rates import Rate
from missrate.analysis.weights import ASKED, Finding
from missrate.model.geometry import Geometry, resolve_ways
from missrate.model.grid import Grid
from missrate.model.result import Measurement
from missrate.model.units import format_bytes, plural

# A curve has flattened once no more than this part of its whole fall is still to come.
FLAT_IN_SIZE = 0.01
FLAT_IN_WAYS = 0.05


class Surface:
    """One variant's miss rate over a grid."""

    def __init__(self, grid: Grid, measurements: Sequence[Measurement]) -> None:
        self.grid, self.measurements = grid, measurements
        self.kind = rates.local_kind(grid.level, measurements[0])
        self.by_cache = {
            run.machine.cache(grid.level): rate
            for run in measurements
            if run.machine and (rate := self.kind.of(run.counts))
        }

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


def by_variant(measurements: Sequence[Measurement]) -> list[list[Measurement]]:
    """A group's members differ only in their machine."""
    keys = [(run.target, run.impl, run.function, *run.parameters.items()) for run in measurements]
    return list(grouped(zip(keys, measurements, strict=True)).values())


def about(surface: Surface) -> list[Finding]:
    """A finding weighs the fall in the miss rate that it tells of, beside the highest rate."""
    if len(surface.by_cache) == 1:
        ((cache, rate),) = surface.by_cache.items()
        return [Finding(f"With {words.cache(cache)}: {rate.part:,} misses in {rate.whole:,}.")]
    return [*(_coherence(surface) or _size(surface)), *_ways(surface), *_line(surface)]


def limits(surface: Surface) -> Iterator[str]:
    yield from about_focus(surface.measurements[0])
    if why_not_ranked(surface.measurements):
        yield "This may hold for the simulation alone: the notes say why."


def knee(surface: Surface) -> Geometry | None:
    """The size from which a larger cache gains little, if the curve falls and then flattens."""
    curve = surface.by_size()
    misses = [rate.part for rate in curve.values()]
    near = min(misses) + FLAT_IN_SIZE * (max(misses) - min(misses))
    # The first index from which the curve stays near its lowest.
    flat = max((at + 1 for at, count in enumerate(misses) if count > near), default=0)
    return list(curve)[flat] if 0 < flat < len(misses) - 1 and not _coherence(surface) else None


def _is_low(surface: Surface) -> bool:
    """A curve that ends high may only have reached a plateau, so no size on it is enough."""
    return (list(surface.by_size().values())[-1].percent or 0) < rates.NOTABLE_PERCENT


def _weight(surface: Surface, worse: Rate, better: Rate) -> float:
    most = max(rate.part for rate in surface.by_cache.values())
    return abs(worse.part - better.part) / (most or 1)


def _coherence(surface: Surface) -> list[Finding]:
    """If most misses are coherence misses at every point, the curve's bends say little."""
    shares = [
        Rate(sharing.misses(run.counts), rate.part).percent or 0
        for run in surface.measurements
        if (rate := surface.kind.of(run.counts))
    ]
    if surface.grid.level != "D1" or min(shares, default=0) <= 50:
        return []
    text = (
        f"At every point, {rates.format_percent(min(shares))} or more of the misses are coherence "
        "misses: another core's write took the line away. A larger cache does not avoid those. "
        "`profile run` names the lines."
    )
    return [Finding(text, ASKED)]


def _size(surface: Surface) -> Iterator[Finding]:
    curve = surface.by_size()
    sizes, found = [format_bytes(cache.size) for cache in curve], list(curve.values())
    misses = [rate.part for rate in found]
    if len(curve) < 2:
        return
    if max(misses) == min(misses):
        text = f"From {sizes[0]} to {sizes[-1]}, size makes no difference: {found[0]} miss in each."
        yield Finding(text, ASKED)
        return
    enough = knee(surface)
    if enough and not _is_low(surface):
        yield Finding(
            f"The miss rate levels off at {curve[enough]} from {format_bytes(enough.size)} on. The "
            f"rest may be first uses of a line, or need more than {sizes[-1]}.",
            ASKED,
        )
    elif enough:
        yield Finding(
            f"A cache of {format_bytes(enough.size)} is enough{_what_fits(surface, enough.size)}. "
            f"The miss rate is down to {curve[enough]} there, and a larger one gains little "
            f"({found[-1]} at {sizes[-1]}).",
            ASKED,
        )
    elif misses[-1] < misses[-2]:
        text = f"The miss rate is still falling at {sizes[-1]} ({found[-1]}): try larger sizes."
        yield Finding(text, ASKED)
    step = max(range(1, len(misses)), key=lambda at: misses[at - 1] - misses[at])
    if misses[step] < misses[step - 1]:
        yield Finding(
            f"The step from {sizes[step - 1]} to {sizes[step]} helps most: the miss rate falls "
            f"from {found[step - 1]} to {found[step]}.",
            _weight(surface, found[step - 1], found[step]),
        )
    else:
        text = (
            f"Larger caches miss more here: {found[0]} at {sizes[0]}, {found[-1]} at {sizes[-1]}."
        )
        yield Finding(text, ASKED)


def _what_fits(surface: Surface, size: int) -> str:
    first = surface.measurements[0]
    if surface.grid.level != "D1" or first.is_focused:
        return ""
    fitting = [
        f"the {what} ({format_bytes(needed)})"
        for what, needed in first.hot_data.items()
        if size / 4 <= needed <= size
    ]
    return f": {words.listed(fitting)} fit in it" if fitting else ""


def _ways(surface: Surface) -> Iterator[Finding]:
    curves = {size: c for size in surface.grid.sizes if len(c := surface.by_ways(size)) > 1}
    if not curves:
        return

    def gain(size: int) -> int:
        misses = [rate.part for rate in curves[size].values()]
        return misses[0] - min(misses)

    # Both the misses removed and their share count: 6% to 0% says more than 73% to 66%.
    size = max(curves, key=lambda s: gain(s) ** 2 / (next(iter(curves[s].values())).part or 1))
    if gain(size) == 0:
        yield Finding(f"With {surface.usual_line}-byte lines, more ways help at no size.")
        return
    ways, found = list(curves[size]), list(curves[size].values())
    near = min(rate.part for rate in found) + FLAT_IN_WAYS * gain(size)
    enough = next(at for at, rate in enumerate(found) if rate.part <= near)
    most, beyond = str(ways[enough]), " No more ways were tried."
    if enough < len(ways) - 1:
        beyond = f" More ways stop helping there ({found[-1]} with {ways[-1]})."
    elif ways[enough] * surface.usual_line == size:
        most, beyond = f"all {ways[enough]:,} lines in one set", ""
    yield Finding(
        f"Ways matter most in a cache of {format_bytes(size)}: the miss rate falls from {found[0]} "
        f"with {plural(ways[0], 'way')} to {found[enough]} with {most}.{beyond}",
        _weight(surface, found[0], found[enough]),
    )


def _line(surface: Surface) -> Iterator[Finding]:
    """Caches of one size and as many ways: where short lines gain most, and where long ones do."""
    shortest_first = sorted(surface.by_cache, key=lambda cache: cache.line)
    alike = grouped(((cache.size, cache.ways), cache) for cache in shortest_first)
    rate = surface.by_cache
    ends = [(caches[0], caches[-1]) for caches in alike.values() if len(caches) > 1]
    for length, pairs in (("Short", ends), ("Long", [(long, short) for short, long in ends])):
        wins = [(one, other) for one, other in pairs if rate[one].part < rate[other].part]
        if wins:
            one, other = max(wins, key=lambda pair: rate[pair[1]].part - rate[pair[0]].part)
            shape = plural(one.ways, "way")
            yield Finding(
                f"{length} lines do better in a cache of {format_bytes(one.size)} ({shape}): "
                f"the miss rate is {rate[one]} with {one.line}-byte lines, against "
                f"{rate[other]} with {other.line}-byte lines.",
                _weight(surface, rate[other], rate[one]),
            )


def _needs(runs: Sequence[Measurement], sizes: Sequence[int]) -> str:
    """The size that is enough for each run, or 0 if none is. Only what decides it is named."""
    traits = labels.varying(runs)
    for trait in reversed(traits):
        others = [name for name in traits if name != trait]
        cases = words.item_names(runs, others)
        if len(set(zip(cases, sizes, strict=True))) == len(set(cases)):
            traits = others
    if not traits:
        return f"A cache of {format_bytes(sizes[0])} is enough in every case."
    size_for = dict(zip(words.item_names(runs, traits), sizes, strict=True))
    sentences = []
    for size in sorted(set(sizes) - {0}):
        whom = words.listed([name for name in size_for if size_for[name] == size])
        sentences.append(f"A cache of {format_bytes(size)} is enough for {whom}.")
    return " ".join(sentences)


def about_several(surfaces: Sequence[Surface]) -> Iterator[Finding]:
    """How much cache each needs, and where they differ most."""
    runs = [surface.measurements[0] for surface in surfaces]
    names, sizes = words.item_names(runs, labels.varying(runs)), []
    for surface, name in zip(surfaces, names, strict=True):
        enough = knee(surface) if _is_low(surface) else None
        sizes.append(enough.size if enough else 0)
        if not enough:
            for finding in (_coherence(surface) or list(_size(surface)))[:1]:
                yield Finding(words.in_case(name, finding.text), ASKED / 2)
    if any(sizes):
        yield Finding(_needs(runs, sizes), ASKED)

    def ends(cache: Geometry) -> list[tuple[Rate, str]]:
        found = [(one.by_cache[cache], name) for one, name in zip(surfaces, names, strict=True)]
        return [pick(found, key=lambda pair: pair[0].percent or 0) for pick in (min, max)]

    def gap(cache: Geometry) -> float:
        (low, _), (high, _) = ends(cache)
        return (high.percent or 0) - (low.percent or 0)

    curve = surfaces[0].by_size()
    cache = max(curve if len(curve) > 1 else surfaces[0].by_cache, key=gap)
    (low, best), (high, worst) = ends(cache)
    text = (
        f"The miss rates differ most in a cache of {words.cache(cache)}: {best} has "
        f"{plural(low.part, 'miss', 'misses')} ({low}), and {worst} has {high.part:,} ({high})."
    )
    if not gap(cache):
        text = f"All have the same miss rate at each size, with {cache.line}-byte lines."
    yield Finding(text, ASKED / 2 + gap(cache) / 200)
