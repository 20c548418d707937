"""Turns the simulator's `usage` into a Usage for each variable."""

from collections.abc import Sequence

from missrate.model.program import AREAS, Symbol
from missrate.model.result import UNKNOWN
from missrate.model.usage import FieldUse, Usage
from missrate.tools.tracer.findings import Findings


def usage_by_data(findings: Findings) -> dict[str, Usage]:
    (counted,), (costs,) = findings.document.usage, findings.document.costs
    names, found = findings.region_names(), dict[str, Usage]()
    for region, (loaded, used) in enumerate(counted.by_region):
        if loaded:
            usage = found.setdefault(names[region], Usage())
            usage.loaded_bytes += loaded
            usage.used_bytes += used
    for region, file, line, goes_down, stride, agreeing, steps, same, near in counted.walkers:
        usage = found.setdefault(names[region], Usage())
        if costs.names[file] != UNKNOWN:
            usage.file, usage.line = costs.names[file], line
        if 2 * agreeing > steps > 2:
            usage.stride = -stride if goes_down else stride
            usage.pass_length = steps // max(steps - agreeing, 1)
            usage.repeats_row = 2 * same > steps - agreeing
            usage.changes_column = 2 * near > steps - agreeing
    for region, address, size, blocks, room in counted.extents:
        if known := found.get(names[region]):
            known.address, known.size, known.room = address, size, room
            known.blocks += blocks
    for symbol in findings.plan.layout.data:
        if known := found.get(symbol.name):
            known.element, known.row = symbol.element, symbol.row
    by_region: dict[int, list[tuple[int, int, int]]] = {}
    for region, *at_offset in counted.offsets:
        by_region.setdefault(region, []).append((at_offset[0], at_offset[1], at_offset[2]))
    for region, rows in by_region.items():
        symbol = findings.plan.layout.data[region - len(AREAS)]
        found.setdefault(names[region], Usage()).fields = by_field(symbol, rows)
    return found


def by_field(symbol: Symbol, rows: Sequence[tuple[int, int, int]]) -> list[FieldUse]:
    """Each row is an offset, its accesses and its misses."""
    return [
        FieldUse(
            name=field.name,
            offset=field.low,
            size=field.high - field.low,
            accesses=sum(n for at, n, _ in rows if field.low <= at < field.high),
            misses=sum(n for at, _, n in rows if field.low <= at < field.high),
        )
        for field in symbol.fields
    ]
