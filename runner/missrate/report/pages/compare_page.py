"""The page of `profile compare`."""

import difflib
import re
from collections.abc import Mapping, Sequence
from itertools import chain
from pathlib import PurePath

from missrate.analysis import change_findings, figures, labels, rates, words
from missrate.analysis.changes import Pair, change_text
from missrate.analysis.weights import Finding
from missrate.model.comparison import Comparison
from missrate.model.counts import BRANCH_UNIT_EVENTS, EVENTS, Counts, total
from missrate.model.names import shown_names
from missrate.model.result import UNKNOWN, Measurement, Result
from missrate.model.units import format_figure, plural
from missrate.report.document import (
    Basis,
    Block,
    Card,
    Cards,
    Cell,
    Details,
    Note,
    Page,
    Section,
    Sentences,
    Table,
)
from missrate.report.sections import answer, costs, modelled, native, regrade
from missrate.report.sections.method import method_section

MOST_ROWS = 15
MOST_IN_DETAIL = 12
_COLUMNS = (
    *("Instructions", "Data accesses", "D1 misses"),
    *("True sharing", "False sharing", "LL misses", "Mispredicts"),
)

Row = list[Cell | str]
Costs = Mapping[str, Counts]


def compare_page(result: Result) -> Page:
    comparison = result.comparison
    assert comparison
    pairs = list(zip(result.measurements[::2], result.measurements[1::2], strict=True))
    verdicts = sorted(comparison.verdicts, key=lambda each: each.passed)
    gate = [f"{'Passed' if each.passed else 'FAILED'}: {each.text}" for each in verdicts[:40]]
    sections = [
        _answer(comparison, pairs),
        Section("Gate", [Sentences(gate)] if gate else [], in_terminal=True),
    ]
    sources = comparison.sources_before, result.sources
    if comparison.regrade:
        sections += [regrade.section("Scores", comparison.regrade), _changed_counts(pairs)]
    elif len(pairs) == 1:
        sections += _one(pairs[0], sources)
    else:
        names = labels.varying([after for _, after in pairs])
        each = [
            Details(labels.label(p[1], names), _one(p, sources)) for p in pairs[:MOST_IN_DETAIL]
        ]
        sections += [
            Section("Changes", [_overview(pairs, names)], in_terminal=True),
            Section("Each in detail", each),
        ]
    subtitle = f"before: {comparison.before}\nafter: {comparison.after}"
    return Page(result.title, subtitle, [*sections, method_section(result)], result.notes)


def _answer(comparison: Comparison, pairs: Sequence[Pair]) -> Section:
    cards = []
    if verdicts := comparison.verdicts:
        failed = sum(not each.passed for each in verdicts)
        detail = f"{failed:,} of {plural(len(verdicts), 'limit')} exceeded"
        cards.append(Card("Gate", "FAILED" if failed else "Passed", detail))
    if comparison.regrade:
        found, limits = [Finding(regrade.summary(comparison.regrade))], []
    else:
        found, limits = change_findings.about(pairs), modelled.assumed([*chain(*pairs)])
    for figure in ("misses", "instructions", "mispredicts") if len(pairs) == 1 else ():
        if not comparison.regrade and (ends := change_findings.values(figure, pairs[0])):
            detail = "from {} to {}".format(*map(format_figure, ends))
            cards.append(Card(words.capitalised(words.noun(figure)), change_text(*ends), detail))
    basis: Basis = "simulated"
    if not all(after.counts for _, after in pairs):
        basis = "" if any(after.counts for _, after in pairs) else "measured"
    return answer.section([Cards(cards)] if cards else [], found, limits, basis)


def _changed_counts(pairs: Sequence[Pair]) -> Section:
    """Of a class's many counts, only those that differ."""
    blocks: list[Block] = []
    if changed := [pair for pair in pairs if pair[0].counts != pair[1].counts]:
        names = ["target", "case"]
        blocks.append(_overview(changed, names))
        for pair in changed[:MOST_IN_DETAIL]:
            blocks.append(Details(labels.label(pair[1], names), _one(pair, ({}, {}))))
    return Section("Counts", blocks, in_terminal=True, instead="No count changed." if pairs else "")


def _overview(pairs: Sequence[Pair], names: Sequence[str]) -> Table:
    shown = ("instructions", "misses", "coherence_misses", "mispredicts", "cycles", "ticks")
    found = [
        {name: [figures.value(name, each) for each in pair] for name in shown} for pair in pairs
    ]
    known = [name for name in shown if any(None not in each[name] for each in found)]

    def text(before: float | None, after: float | None) -> str:
        return "-" if before is None or after is None else change_text(before, after)

    rows = [
        [labels.label(pair[1], names), *(text(*each[name]) for name in known)]
        for pair, each in zip(pairs, found, strict=True)
    ]
    return Table(["", *(f"{name} ({figures.basis(name)})" for name in known)], rows)


def _one(pair: Pair, sources: tuple[Mapping[str, str], Mapping[str, str]]) -> list[Section]:
    before, after = pair
    counted = [
        _total_row(_event_name(event), before.counts[event], count)
        for event, count in after.counts.items()
        if event in before.counts
    ]
    for kind in (rates.D1, rates.mispredict_kind(after.counts), rates.BTB, rates.RETURNS):
        one, other = kind.of(before.counts), kind.of(after.counts)
        if one and other and one.percent is not None and other.percent is not None:
            counted.append(
                [kind.name, str(one), str(other), "", change_text(one.percent, other.percent)]
            )
    timing = _totals(_figure_rows(figures.MODELLED, pair))
    if timing and (assumed := modelled.assumed(pair)):
        timing.append(Sentences(assumed))
    whole_names = costs.by_function(before), costs.by_function(after)
    short = shown_names(whole_names[0] | whole_names[1])
    functions = [{short[name]: counts for name, counts in each.items()} for each in whole_names]
    return [
        Section("In total", _totals(counted), "simulated", in_terminal=True),
        Section("Timing model", timing, "modelled", True),
        Section("Native runs", _totals(_native_rows(pair)), "measured", in_terminal=True),
        _changes("Function", functions[0], functions[1], pair),
        _changes("Line", *_lines(pair, sources), pair),
    ]


def _event_name(event: str) -> str:
    meanings = EVENTS | BRANCH_UNIT_EVENTS
    return f"{meanings[event]} ({event})" if event in meanings else event


def _total_row(name: str, before: float, after: float) -> Row:
    rise = ("+" if after > before else "") + format_figure(after - before)
    return [name, format_figure(before), format_figure(after), rise, change_text(before, after)]


def _figure_rows(names: Sequence[str], pair: Pair) -> list[Row]:
    found = [(name, figures.value(name, pair[0]), figures.value(name, pair[1])) for name in names]
    return [
        _total_row(name, one, other)
        for name, one, other in found
        if one is not None and other is not None
    ]


def _native_rows(pair: Pair) -> list[Row]:
    rows = _figure_rows(["ticks"], pair)
    for event, after in native.each_once(pair[1]).items():
        for row in _figure_rows([f"perf_{event}"], pair):
            if after.unit:
                row[0] = f"{row[0]} ({after.unit})"
            for column, side in enumerate(pair, 1):
                if (got := side.perf.get(event)) and got.is_estimate:
                    row[column] = f"{row[column]} (estimate, counted {got.percent_running:g}%)"
            rows.append(row)
    return rows


def _totals(rows: list[Row]) -> list[Block]:
    return [Table(["", "Before", "After", "Change", ""], rows)] if rows else []


def _changes(noun: str, before: Costs, after: Costs, pair: Pair) -> Section:
    wholes = {
        name: max(sums)
        for name in _COLUMNS
        if len(sums := [n for m in pair if (n := total(m.counts, costs.COLUMNS[name])) is not None])
        == 2
    }
    title = f"By {noun.lower()}"
    if not (before and after and wholes):
        return Section(title, [])

    def rises(key: str) -> list[int]:
        old, new = (
            [total(side.get(key, {}), costs.COLUMNS[n]) or 0 for n in wholes]
            for side in (before, after)
        )
        return [other - one for one, other in zip(old, new, strict=True)]

    changed = {key: found for key in {**before, **after} if any(found := rises(key))}
    shares = {
        key: [abs(rise) / (whole or 1) for rise, whole in zip(found, wholes.values(), strict=True)]
        for key, found in changed.items()
    }
    ranked = sorted(changed, key=lambda key: -sum(shares[key]))
    rows: list[Row] = [
        [
            ("(no name)" if key == UNKNOWN else key[:90])
            + ("" if key in before else " (new)")
            + ("" if key in after else " (gone)"),
            *(
                Cell(f"{n:+,}" if n else "0", heat)
                for n, heat in zip(changed[key], shares[key], strict=True)
            ),
        ]
        for key in ranked[:MOST_ROWS]
    ]
    if not rows:
        return Section(title, [], in_terminal=True, instead=f"No {noun.lower()} changed.")
    note = Note(f"The largest {len(rows)} of {len(ranked):,} changes.")
    return Section(title, [Table([noun, *wholes], rows), note], "simulated", in_terminal=True)


def _lines(pair: Pair, sources: tuple[Mapping[str, str], Mapping[str, str]]) -> tuple[Costs, Costs]:
    """A line that only moved is the same line, and goes by its new number."""
    old, new = (
        {name: re.split(r"\r\n?|\n", text) for name, text in side.items()} for side in sources
    )
    renamed = _renamed(*({cost.file for cost in each.lines} for each in pair))
    moved: dict[tuple[str, int], int] = {}
    compared = {name for name in old if renamed.get(name, name) in new}
    for name in compared:
        texts = [
            [line.strip() for line in side] for side in (old[name], new[renamed.get(name, name)])
        ]
        for start, to, size in difflib.SequenceMatcher(
            None, texts[0], texts[1]
        ).get_matching_blocks():
            moved |= {(name, start + at + 1): to + at + 1 for at in range(size)}

    def key(texts: Mapping[str, list[str]], file: str, line: int) -> str:
        if not line:
            return "(no line)" if file == UNKNOWN else f"{file} (no line)"
        text = "".join(texts.get(file, [])[line - 1 : line])
        return f"{file}:{line} {' '.join(text.split())}".strip()

    def old_key(file: str, line: int) -> str:
        if line and file in compared and (file, line) not in moved:
            return "old " + key(old, file, line)
        return key(new, renamed.get(file, file), moved.get((file, line), line))

    before: Measurement = pair[0]
    return (
        {old_key(cost.file, cost.line): cost.counts for cost in before.lines},
        {key(new, cost.file, cost.line): cost.counts for cost in pair[1].lines},
    )


def _renamed(before: set[str], after: set[str]) -> dict[str, str]:
    """The same file in another folder, or the one file that each side has alone."""
    gone, new = before - after, after - before
    by_name = {PurePath(name).name: name for name in sorted(new)}
    found = {
        old: by_name.pop(PurePath(old).name)
        for old in sorted(gone)
        if PurePath(old).name in by_name
    }
    return {min(gone): min(new)} if len(gone) == len(new) == 1 else found
