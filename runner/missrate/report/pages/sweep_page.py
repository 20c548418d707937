"""The page of `profile sweep`."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

from missrate.analysis import findings, knees, labels, words
from missrate.analysis.knees import Surface
from missrate.analysis.rates import Rate
from missrate.model.result import Result
from missrate.model.units import format_bytes, format_size, plural
from missrate.report.document import (
    Block,
    Card,
    Cards,
    Cell,
    Chart,
    Details,
    Note,
    Page,
    Section,
    Series,
    Table,
)
from missrate.report.explorer.points import of_ways
from missrate.report.explorer.widget import with_explorer
from missrate.report.sections import answer, trends
from missrate.report.sections.method import describe_caches, method_section

MOST_SERIES = 7
MOST_IN_DETAIL = 24
Item = TypeVar("Item")


def sweep_page(result: Result) -> Page:
    grid = result.grid
    assert grid
    surfaces = [Surface(grid, runs) for runs in knees.by_variant(result.measurements)]
    first = result.measurements[0]
    subtitle = f"{grid.level} tried in {plural(len(surfaces[0].by_cache), 'shape')}"
    if len(surfaces) > 1:
        title, sections = result.title, _several(surfaces)
        subtitle = "; ".join(filter(None, [subtitle, words.in_common(result.measurements)]))
    else:
        title, sections = labels.describe(first), _one(surfaces[0], charts=True)
        if first.machine:
            subtitle += f"; {describe_caches(first.machine, left_out=grid.level)}"
    sections = with_explorer(result, sections)
    return Page(title, subtitle, [*sections, method_section(result)], result.notes)


def _spread(items: Sequence[Item], most: int) -> list[Item]:
    if len(items) <= most:
        return list(items)
    return [items[round(at * (len(items) - 1) / (most - 1))] for at in range(most)]


def _some_of(shown: int, whole: int, things: str) -> list[Block]:
    text = f"Only {shown:,} of the {whole:,} {things} are shown, spread over their range."
    return [Note(f"{text} {answer.ALL_IN_CSV}")] if shown < whole else []


def _series(label: str, found: Mapping[int, Rate | None]) -> Series:
    known = {x: rate.percent for x, rate in found.items() if rate and rate.percent is not None}
    return Series(label, list(known), list(known.values()))


def _chart(surface: Surface, against: str, setting: str, series: Sequence[Series]) -> list[Block]:
    drawn = [curve for curve in series if curve.x]
    if not any(len(curve.x) > 1 for curve in drawn):
        return []
    kind, unit = surface.kind, "" if against == "ways" else " in bytes"
    title = f"{kind.name} against {against} ({setting})"
    return [Chart(title, "lines", against + unit, f"% of {kind.whole_noun}", drawn, x_doubles=True)]


def _charts(surface: Surface) -> list[Block]:
    grid, line = surface.grid, surface.usual_line
    all_sizes = [size for size in grid.sizes if surface.by_ways(size)]
    sizes = _spread(all_sizes, MOST_SERIES - 1)
    ways = grid.ways[(len(grid.ways) - 1) // 2]
    by_size = [
        _series(of_ways(count).label, {size: surface.at(size, count, line) for size in grid.sizes})
        for count in _spread(grid.ways, MOST_SERIES)
    ]
    by_ways = [_series(format_size(size), surface.by_ways(size)) for size in sizes]
    by_line = [
        _series(format_size(size), {width: surface.at(size, ways, width) for width in grid.lines})
        for size in sizes
    ]
    against_size = _chart(surface, "size", f"{line}-byte lines", by_size)
    a_curve_a_size = [
        *_chart(surface, "ways", f"{line}-byte lines", by_ways),
        *_chart(surface, "line", of_ways(ways).label, by_line),
    ]
    return [
        *against_size,
        *(_some_of(len(by_size), len(grid.ways), "numbers of ways") if against_size else []),
        *a_curve_a_size,
        *(_some_of(len(sizes), len(all_sizes), "sizes") if a_curve_a_size else []),
    ]


def _heat_map(surface: Surface, line: int) -> Table:
    grid = surface.grid
    highest = max(rate.percent or 0 for rate in surface.by_cache.values()) or 1

    def cell(rate: Rate | None) -> Cell:
        if rate is None:
            return Cell("")
        return Cell(str(rate), (rate.percent or 0) / highest, f"{rate.part:,} of {rate.whole:,}")

    rows = [
        [Cell(format_size(size)), *(cell(surface.at(size, ways, line)) for ways in grid.ways)]
        for size in grid.sizes
    ]
    filled = [row for row in rows if any(shown.text for shown in row[1:])]
    columns = ["Size", *(of_ways(ways).label for ways in grid.ways)]
    return answer.without_empty_columns(Table(columns, filled, f"{line}-byte lines"))


def _cards(surface: Surface) -> Cards:
    """The ends of the curve against size, and its knee."""
    curve = surface.by_size()
    caches = dict.fromkeys(filter(None, [next(iter(curve)), knees.knee(surface), list(curve)[-1]]))
    cards = []
    for cache in caches:
        rate, shape = curve[cache], f"{words.ways(cache)}, {cache.line}-byte lines"
        title = f"{surface.kind.name} at {format_bytes(cache.size)}"
        cards.append(Card(title, str(rate), f"{plural(rate.part, 'miss', 'misses')}; {shape}"))
    return Cards(cards)


def _one(surface: Surface, charts: bool) -> list[Section]:
    kind, usual = surface.kind, surface.usual_line
    other_lines = sorted({cache.line for cache in surface.by_cache} - {usual})
    others = [_heat_map(surface, line) for line in other_lines]
    whole = next(iter(surface.by_cache.values())).whole
    note = Note(f"Misses in {whole:,} {kind.whole_noun}. Point at a cell for its counts.")
    return [
        answer.section([_cards(surface)], knees.about(surface), knees.limits(surface), "simulated"),
        Section("Charts", _charts(surface) if charts else [], "simulated"),
        Section(kind.name, [_heat_map(surface, usual), note], "simulated", in_terminal=True),
        Section("With other line sizes", others, "simulated", folded=True),
    ]


def _several(surfaces: Sequence[Surface]) -> list[Section]:
    grid, kind = surfaces[0].grid, surfaces[0].kind
    firsts = [surface.measurements[0] for surface in surfaces]
    titles = labels.apart(firsts)
    shared = list(surfaces[0].by_size())
    caches = _spread(shared if len(shared) > 1 else list(surfaces[0].by_cache), 4)
    rows = [
        [title, *(f"{s.by_cache[c].part:,} ({s.by_cache[c]})" for c in caches)]
        for title, s in zip(titles, surfaces, strict=True)
    ]
    by_size = [
        _series(title, {cache.size: rate for cache, rate in surface.by_size().items()})
        for title, surface in _spread(list(zip(titles, surfaces, strict=True)), MOST_SERIES)
    ]
    charts = _chart(surfaces[0], "size", f"{surfaces[0].usual_line}-byte lines, most ways", by_size)
    charts += _some_of(len(by_size), len(surfaces), "variants") if charts else []
    doubt = findings.why_not_ranked(firsts)
    found = [] if doubt else knees.about_several(surfaces)
    runs = [run for surface in surfaces for run in surface.measurements]
    for cache in caches:
        points = [run for run in runs if run.machine and run.machine.cache(grid.level) == cache]
        values = [surface.by_cache[cache].part for surface in surfaces]
        title = f"{grid.level} misses with {cache}"
        charts += trends.against_a_parameter(title, "misses", points, values)
    details: list[Block] = [
        Details(title, _one(surface, charts=False))
        for title, surface in zip(titles[:MOST_IN_DETAIL], surfaces, strict=False)
    ]
    details += answer.left_out(MOST_IN_DETAIL, len(surfaces), "variants", answer.ALL_IN_CSV)
    caption = f"Misses and {kind.name}. A cache is written as size,ways,line"
    table = Table(["", *map(str, caches)], rows, caption)
    columns_left_out = _some_of(len(caches), len(surfaces[0].by_cache), "caches")
    return [
        answer.section([], found, [doubt, *findings.about_shared_focus(firsts)], "simulated"),
        Section("Side by side", [table, *columns_left_out], "simulated", in_terminal=True),
        Section("Charts", charts, "simulated"),
        Section("Each in detail", details),
    ]
