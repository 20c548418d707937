"""How well each variable uses the lines that it loads."""

from missrate.analysis.rates import Rate
from missrate.model.result import Measurement
from missrate.model.usage import Usage
from missrate.report.document import Block, Cell, Note, Section, Table, number, share

MOST_DATA = 8
MOST_STRUCTS = 3
MOST_FIELDS = 24
LEAST_SHARE = 0.01


def section(measurement: Measurement) -> Section:
    explanation = measurement.explanation
    misses = (
        {name: each.misses for name, each in explanation.symbols.items()} if explanation else {}
    )
    least = LEAST_SHARE * sum(misses.values())
    usage = explanation.usage if explanation else {}
    names = sorted((n for n in usage if misses.get(n, 0) > least), key=lambda n: -misses[n])
    rows = [[name, number(misses[name]), *_cells(usage[name])] for name in names[:MOST_DATA]]
    blocks: list[Block] = [
        Table(["Data", "Misses", "Bytes used", "Stride", "Misses most at"], rows, "", (0, 4)),
        *[_fields(name, usage[name]) for name in names if usage[name].fields][:MOST_STRUCTS],
        Note(
            "Bytes used: of those that its misses loaded into D1, the share that was touched "
            "before the line left. Stride: the usual step, in bytes, of the instruction that "
            "misses on it most. Heap blocks are named by the line that allocated them."
        ),
    ]
    is_wasteful = any(2 * usage[name].used_bytes < usage[name].loaded_bytes for name in names)
    return Section("How the data uses its lines", blocks if rows else [], "simulated", is_wasteful)


def _cells(usage: Usage) -> list[str]:
    return [
        str(Rate(usage.used_bytes, usage.loaded_bytes)),
        "irregular" if usage.stride is None else f"{usage.stride:,}",
        f"{usage.file}:{usage.line}" if usage.line else "-",
    ]


def _fields(name: str, usage: Usage) -> Table:
    misses = sum(field.misses for field in usage.fields)
    shown = sorted(usage.fields, key=lambda field: -field.accesses)[:MOST_FIELDS]
    rows: list[list[Cell | str]] = [
        [f.name, number(f.offset), number(f.size), number(f.accesses), share(f.misses, misses)]
        for f in sorted(shown, key=lambda field: field.offset)
    ]
    caption = f"{name}, by field" + (
        f", if it is an array of {usage.struct}" if usage.struct else ""
    )
    return Table(["Field", "Offset", "Bytes", "Accesses", "Misses"], rows, caption)
