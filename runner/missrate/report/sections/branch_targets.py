"""The target buffer and the return stack, whose mistakes are in neither Bcm nor Bim."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from missrate.analysis import rates, target_curves
from missrate.analysis.rates import Rate, RateKind
from missrate.model.result import Measurement
from missrate.report.document import Block, Chart, Section, Series, Table, number

_APART = "counted apart from the mispredicts (Bcm and Bim)"


def sections(alike: Sequence[Measurement]) -> list[Section]:
    """The measurements must differ in nothing but their predictor and these two parts."""
    return [
        Section("Target buffer", _buffers(alike), "simulated", in_terminal=True),
        Section("Return stack", _stacks(alike), "simulated", in_terminal=True),
    ]


def side_by_side(groups: Mapping[str, Sequence[Measurement]]) -> list[Section]:
    """The tables of several such groups as one, each row under its group's title."""
    found = []
    for same in zip(*map(sections, groups.values()), strict=True):
        tables = [
            (title, block)
            for title, section in zip(groups, same, strict=True)
            for block in section.blocks
            if isinstance(block, Table)
        ]
        if tables:
            first = tables[0][1]
            rows = [[title, *row] for title, table in tables for row in table.rows]
            texts = (0, *(column + 1 for column in first.text_columns))
            table = Table(["", *first.columns], rows, first.caption, texts)
            found.append(replace(same[0], blocks=[table]))
    return found


def _buffers(alike: Sequence[Measurement]) -> list[Block]:
    rows = [
        [number(entries), number(ways), returns, *_cells(rate)]
        for (entries, ways, returns), rate in target_curves.buffers(alike).items()
    ]
    if not rows:
        return []
    columns = ["Entries", "Ways", "Returns", "Misses", "Lookups", "Miss rate"]
    table = Table(columns, rows, f"Taken branches, jumps and calls, {_APART}", (2,))
    return [table, *_growth(rates.BTB, target_curves.of_buffers(alike))]


def _stacks(alike: Sequence[Measurement]) -> list[Block]:
    if not (found := target_curves.stacks(alike)):
        return []
    rows = [[number(entries), *_cells(rate)] for entries, rate in found.items()]
    table = Table(["Entries", "Mispredicts", "Returns", "Rate"], rows, f"Returns, {_APART}", ())
    return [table, *_growth(rates.RETURNS, {"": found})]


def _cells(rate: Rate) -> list[str]:
    return [number(rate.part), number(rate.whole), str(rate)]


def _growth(kind: RateKind, curves: target_curves.Curves) -> list[Block]:
    """How the mistakes fall as the entries grow."""
    series = []
    for name, curve in curves.items():
        sizes = target_curves.sizes(curve)
        series.append(Series(name, sizes, [curve[size].percent or 0 for size in sizes]))
    if all(len(line.x) < 2 for line in series):
        return []
    title, unit = f"{kind.name} against entries", f"% of {kind.whole_noun}"
    return [Chart(title, "lines", "entries", unit, series, x_doubles=True)]
