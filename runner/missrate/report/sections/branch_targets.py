"""The target buffer and the return stack, whose mistakes are in neither Bcm nor Bim."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from missrate.analysis import predictors, rates
from missrate.analysis.rates import Rate, RateKind
from missrate.model.result import Measurement
from missrate.model.units import plural
from missrate.report.document import Block, Chart, Section, Sentences, Series, Table, number

_APART = "counted apart from Bcm and Bim"


def sections(alike: Sequence[Measurement]) -> list[Section]:
    """Of measurements that differ in nothing but their predictor and these two parts."""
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
    # Without a return stack the buffer takes the returns too, so that sets its counts apart.
    found: dict[tuple[int, int, bool], Rate] = {
        (buffer.entries, buffer.ways, bool(each.machine.return_stack)): rate
        for each in alike
        if each.machine and (buffer := each.machine.btb) and (rate := rates.BTB.of(each.counts))
    }
    if not found:
        return []
    rows = []
    curves: dict[str, dict[int, Rate]] = {}
    is_mixed = len({has_stack for *_, has_stack in found}) > 1
    for (entries, ways, has_stack), rate in found.items():
        returns = "in the stack" if has_stack else "in the buffer"
        rows.append([number(entries), number(ways), returns, *_cells(rate)])
        name = "fully associative" if ways == entries else f"{ways}-way"
        name += f", returns {returns}" if is_mixed else ""
        curves.setdefault(name, {})[entries] = rate
    columns = ["Entries", "Ways", "Returns", "Misses", "Lookups", "Miss rate"]
    table = Table(columns, rows, f"Taken branches, jumps and calls, {_APART}", (2,))
    return [table, *_growth(rates.BTB, curves)]


def _stacks(alike: Sequence[Measurement]) -> list[Block]:
    found = {
        each.machine.return_stack: rate
        for each in alike
        if each.machine and (rate := rates.RETURNS.of(each.counts))
    }
    if not found:
        return []
    rows = [[number(entries), *_cells(rate)] for entries, rate in found.items()]
    table = Table(["Entries", "Mispredicts", "Returns", "Rate"], rows, f"Returns, {_APART}", ())
    return [table, *_growth(rates.RETURNS, {"": found})]


def _cells(rate: Rate) -> list[str]:
    return [number(rate.part), number(rate.whole), str(rate)]


def _growth(kind: RateKind, curves: dict[str, dict[int, Rate]]) -> list[Block]:
    """How the mistakes fall as the entries grow."""
    sentences, series = [], []
    for name, curve in curves.items():
        sizes = sorted(size for size, rate in curve.items() if rate.whole)
        series.append(Series(name, sizes, [curve[size].percent or 0 for size in sizes]))
        if len(sizes) < 2:
            continue
        knee = sizes[predictors.enough([curve[size].part for size in sizes])]
        gain = "It still gains at" if knee == sizes[-1] else "It gains next to nothing beyond"
        sentence = f"{gain} {plural(knee, 'entry', 'entries')}{f', {name}' if name else ''}"
        sentences.append(f"{sentence}: {plural(curve[knee].part, *kind.part_noun)}.")
    if not sentences:
        return []
    title, unit = f"{kind.name} against entries", f"% of {kind.whole_noun}"
    return [Sentences(sentences), Chart(title, "lines", "entries", unit, series, x_doubles=True)]
