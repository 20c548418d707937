"""Costs by function and by source line."""

import re
from collections.abc import Mapping, Sequence

from missrate.model import counts as events
from missrate.model.counts import Counts, total
from missrate.model.names import is_library_file, shown_names
from missrate.model.result import UNKNOWN, LineCost, Measurement
from missrate.report.document import Block, Cell, Details, Listing, Note, Section, Table, share

Columns = dict[str, tuple[str, ...]]

COLUMNS: Columns = {
    "Instructions": events.INSTRUCTIONS,
    "Data accesses": events.DATA_ACCESSES,
    "D1 misses": events.D1_MISSES,
    "Cold": ("cold",),
    "Capacity": ("capacity",),
    "Conflict": ("conflict",),
    "Invalidated": ("invalidated",),
    "True sharing": ("true_sharing",),
    "False sharing": ("false_sharing",),
    "L2 misses": events.MISSES["L2"],
    "TLB misses": ("TLB_misses",),
    "LL misses": events.LL_MISSES,
    "Mispredicts": events.MISPREDICTS,
}
MOST_FUNCTIONS = 15
MOST_OPEN_FILES = 3
MOST_FILES = 14
MOST_LINES_A_FILE = 300
MOST_LINES_WITHOUT_SOURCE = 10


def counted_columns(counts: Counts) -> Columns:
    known = {name: group for name, group in COLUMNS.items() if total(counts, group) is not None}
    return known or {event: (event,) for event in list(counts)[:6]}


def cells(counts: Counts, whole: Counts, columns: Columns) -> list[Cell]:
    return [share(total(counts, group), total(whole, group)) for group in columns.values()]


def weight(counts: Counts, whole: Counts) -> float:
    """The mean share of the main columns. The others hold too few events to rank by."""
    groups = [events.INSTRUCTIONS, events.D1_MISSES, events.MISPREDICTS, tuple(whole)[:1]]
    shares = [(total(counts, each) or 0) / n for each in groups if (n := total(whole, each))]
    return sum(shares) / len(shares) if shares else 0


def added(parts: Sequence[Counts]) -> Counts:
    return {event: sum(part.get(event, 0) for part in parts) for event in parts[0]}


def by_function(measurement: Measurement) -> dict[str, Counts]:
    """Code inlined from a header is listed under its own file, but belongs to its function."""
    parts: dict[str, list[Counts]] = {}
    for cost in measurement.functions:
        parts.setdefault(cost.name, []).append(cost.counts)
    return {name: added(counts) for name, counts in parts.items()}


def functions_section(measurement: Measurement) -> Section:
    whole, columns = measurement.counts, counted_columns(measurement.counts)
    ranked = sorted(by_function(measurement).items(), key=lambda pair: -weight(pair[1], whole))
    shown = ranked[:MOST_FUNCTIONS]
    if len(ranked) > len(shown):
        listed = added([counts for _, counts in shown])
        shown.append(("all others", {event: whole[event] - listed[event] for event in listed}))
    short = shown_names(name for name, _ in shown)
    rows: list[list[Cell | str]] = [
        ["(no name)" if name == UNKNOWN else short[name][:120], *cells(counts, whole, columns)]
        for name, counts in shown
    ]
    note = Note("Each function's own counts, without its callees. Shading shows its share.")
    blocks: list[Block] = [Table(["Function", *columns], rows), note] if rows else []
    if long := [[each[:120], name] for name, each in short.items() if each[:120] != name]:
        blocks.append(
            Details("Whole names", [Table(["Shown as", "Name"], long, text_columns=(0, 1))])
        )
    return Section("Costs by function", blocks)


def source_section(measurement: Measurement, sources: Mapping[str, str]) -> Section:
    whole = measurement.counts
    by_file: dict[str, list[LineCost]] = {}
    for cost in sorted(measurement.lines, key=lambda cost: -weight(cost.counts, whole)):
        by_file.setdefault(cost.file, []).append(cost)
    weights = {
        file: weight(added([cost.counts for cost in costs]), whole)
        for file, costs in by_file.items()
    }
    blocks: list[Block] = []
    files = sorted(
        by_file, key=lambda file: (is_library_file(file) or file not in sources, -weights[file])
    )[:MOST_FILES]
    for rank, file in enumerate(files):
        listing = _file_listing(file, by_file[file], sources.get(file), whole)
        is_open = rank == 0 or (rank < MOST_OPEN_FILES and weights[file] >= 0.1)
        blocks += listing if is_open else [Details(file, listing)]
    if blocks:
        listed = [cost.counts for file in files for cost in by_file[file]]
        unknown = [cost.counts for cost in measurement.functions if cost.file == UNKNOWN]
        known = added([dict.fromkeys(whole, 0), *listed, *unknown])
        others = {event: count - known[event] for event, count in whole.items()}
        blocks += _rest({"code without line numbers": unknown, "other lines": [others]}, whole)
    return Section("Source, with counts a line", blocks)


def _file_listing(
    file: str, costs: Sequence[LineCost], source: str | None, whole: Counts
) -> list[Block]:
    """The costs come ranked. Each is in one row, so that the rows add up."""
    columns = counted_columns(whole)
    placed = [cost for cost in costs if cost.line]
    rest = {f"{file}, without a line": [cost.counts for cost in costs if not cost.line]}
    listing: Block
    if source is None:
        shown = placed[:MOST_LINES_WITHOUT_SOURCE]
        rows: list[list[Cell | str]] = [
            [str(cost.line), *cells(cost.counts, whole, columns)] for cost in shown
        ]
        listing = Table(["Line", *columns], rows, f"{file} (source not found)")
    else:
        last = len(re.split(r"\r\n?|\n", source.rstrip()))
        rest[f"{file}, past its last line"] = [cost.counts for cost in placed if cost.line > last]
        placed = [cost for cost in placed if cost.line <= last]
        shown = placed[:MOST_LINES_A_FILE]
        beside = {cost.line: cells(cost.counts, whole, columns) for cost in shown}
        listing = Listing(file, source, list(columns), dict(beside))
    rest[f"{file}, other lines"] = [cost.counts for cost in placed[len(shown) :]]
    return [listing, *_rest(rest, whole)] if shown else _rest(rest, whole)


def _rest(parts: Mapping[str, Sequence[Counts]], whole: Counts) -> list[Block]:
    columns = counted_columns(whole)
    sums = {name: added(counts) for name, counts in parts.items() if counts}
    rows: list[list[Cell | str]] = [
        [name, *cells(counts, whole, columns)]
        for name, counts in sums.items()
        if any(counts.values())
    ]
    return [Table(["Not listed above", *columns], rows)] if rows else []
