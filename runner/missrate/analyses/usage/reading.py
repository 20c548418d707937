"""Turns the simulator's `usage` into a Usage for each variable."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from missrate.analyses.usage.parts import Stretch, parts_of
from missrate.analysis.grouping import grouped
from missrate.model.heap import Heap, Series
from missrate.model.program import AREAS, Symbol
from missrate.model.record import Record
from missrate.model.result import UNKNOWN
from missrate.model.usage import FieldUse, Usage
from missrate.tools.tracer.findings import Findings, Row
from missrate.tools.tracer.notices import Notices


class Walk(NamedTuple):
    """One instruction's accesses to the heap."""

    region: int
    address: int
    grain: int
    """All its steps are multiples of this."""
    accesses: int
    misses: int
    widest: int
    samples: list[int]
    """Some of its addresses, from all over the run."""


class OffsetUse(NamedTuple):
    """The accesses that start at one offset of a struct."""

    offset: int
    accesses: int
    misses: int
    widest: int


class Counted(Record):
    heap_walks: list[Walk]
    by_region: list[tuple[int, int]]
    """The bytes loaded, and used."""
    walkers: list[Row]
    """A region, a file and a line; if the stride goes down, its size, its steps, and all steps;
    then the passes that start where the last did, and near that; the region, plus one, that is
    walked by rows meanwhile; and the usual step from pass to pass."""
    extents: list[Row]
    """A region, its address, its size, its blocks and its room, as in model/usage.py."""
    series: list[Row]
    """Of heap blocks: its place in time, a region, and the numbers of a Series."""
    stretches: list[Stretch]
    offsets: list[Row]
    """A region, an offset, accesses, misses and the widest access."""


def usage_by_data(findings: Findings) -> dict[str, Usage]:
    (counted,), (costs,) = findings.answers("usage", Counted), findings.document.costs
    names, found = findings.region_names(), dict[str, Usage]()
    for region, (loaded, used) in enumerate(counted.by_region):
        if loaded:
            usage = found.setdefault(names[region], Usage())
            usage.loaded_bytes += loaded
            usage.used_bytes += used
    for region, file, line, goes_down, stride, agreeing, steps, *passes in counted.walkers:
        same, near, beside_plus_one, pass_step = passes
        usage = found.setdefault(names[region], Usage())
        if costs.names[file] != UNKNOWN:
            usage.file, usage.line = costs.names[file], line
        if 2 * agreeing > steps > 2:
            usage.stride = -stride if goes_down else stride
            usage.pass_length = steps // max(steps - agreeing, 1)
            usage.pass_step = pass_step
            usage.repeats_row = 2 * same > steps - agreeing
            usage.changes_column = 2 * near > steps - agreeing
            usage.rows_beside = names[beside_plus_one - 1] if beside_plus_one else ""
    for region, address, size, blocks, room in counted.extents:
        if known := found.get(names[region]):
            known.address, known.size, known.room = address, size, room
            known.blocks += blocks
    for usage in found.values():
        if usage.blocks == 1:
            usage.parts = parts_of(usage.address, usage.size, counted.stretches)
    for symbol in findings.plan.layout.data:
        if known := found.get(symbol.name):
            known.element, known.row = symbol.element, symbol.row
    by_region = grouped((region, OffsetUse._make(use)) for region, *use in counted.offsets)
    for region, rows in by_region.items():
        symbol = findings.plan.layout.data[region - len(AREAS)]
        found.setdefault(names[region], Usage()).fields = by_field(symbol, rows)
    return found


def heap_of(findings: Findings, notices: Notices, word: int) -> Heap:
    (counted,), names = findings.answers("usage", Counted), findings.region_names()
    series = [
        Series(
            name=names[region],
            first=first,
            size=size,
            spacing=spacing if count > 1 else 0,
            count=count,
            alignment=notices.by_kind.get("alignment", Counter())[names[region]],
            is_from_mmap=names[region] in notices.by_kind.get("mapped", ()),
        )
        for _, region, first, size, spacing, count in sorted(counted.series)
    ]
    return Heap(word=word, series=series)


def by_field(symbol: Symbol, uses: Sequence[OffsetUse]) -> list[FieldUse]:
    """One vector access may read x and y together, or run on into the next struct."""

    def touches(use: OffsetUse, field: Symbol) -> bool:
        reaches_it = (field.low - use.offset) % symbol.element < use.widest
        return reaches_it or field.low <= use.offset < field.high

    return [
        FieldUse(
            name=field.name,
            offset=field.low,
            size=field.high - field.low,
            accesses=sum(use.accesses for use in uses if touches(use, field)),
            misses=sum(use.misses for use in uses if field.low <= use.offset < field.high),
            alignment=field.element,
        )
        for field in symbol.fields
    ]
