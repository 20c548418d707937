"""How well each variable uses the lines that it loads."""

from missrate.analysis.rates import Rate
from missrate.model.explanation import Explanation
from missrate.model.result import Measurement
from missrate.model.usage import SITE, Usage
from missrate.report.document import Block, Cell, Note, Section, Table, number, share
from missrate.report.sections.answer import left_out, without_empty_columns

TITLE = "How the data uses its lines"
_COLUMNS = ("Data", "Misses", "Bytes used", "Stride", "Misses most at")
MOST_DATA = 8
MOST_STRUCTS = 3
MOST_FIELDS = 24
LEAST_SHARE = 0.01


def named(name: str, explanation: Explanation) -> Cell:
    """A variable leads to the line that misses on it most. Heap blocks are named by a line."""
    usage = explanation.usage.get(name)
    if usage and usage.line and not SITE.fullmatch(name):
        return Cell(name, place=f"{usage.file}:{usage.line}")
    parameter = explanation.parameters.get(name)
    return Cell(f"{name} ({parameter})" if parameter else name)


def sections(measurement: Measurement, charts: bool) -> list[Section]:
    explanation = measurement.explanation
    if not explanation:
        return []
    misses = {name: outcomes.misses for name, outcomes in explanation.symbols.items()}
    least = LEAST_SHARE * sum(misses.values())
    usage = explanation.usage
    names = sorted((n for n in usage if misses.get(n, 0) > least), key=lambda n: -misses[n])
    rows: list[list[Cell | str]] = [
        [named(name, explanation), number(misses[name]), *_cells(usage[name])]
        for name in names[:MOST_DATA]
    ]
    structs = [name for name in names if usage[name].fields]
    blocks: list[Block] = [
        without_empty_columns(Table(_COLUMNS, rows, "", (0, 4))),
        *left_out(MOST_DATA, len(names), "variables and blocks", "data.csv has them all."),
        *(_fields(name, usage[name]) for name in structs[:MOST_STRUCTS]),
        *left_out(MOST_STRUCTS, len(structs), "structs"),
        Note(
            "A miss loads a whole line. Bytes used: how much of that line the program used before "
            "it was evicted. Stride: how many bytes the address usually moves between two "
            "accesses of the instruction that misses most. Heap blocks are named by the line "
            "that allocated them."
        ),
    ]
    is_wasteful = any(2 * usage[name].used_bytes < usage[name].loaded_bytes for name in names)
    return [Section(TITLE, blocks, "simulated", is_wasteful)] if rows else []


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
    caption = f"{name}, by field" + (f" of {usage.struct}" if usage.struct else "")
    if len(shown) < len(usage.fields):
        caption += f": the busiest {len(shown)} of {len(usage.fields):,}"
    return Table(["Field", "Offset", "Bytes", "Accesses", "Misses"], rows, caption)
