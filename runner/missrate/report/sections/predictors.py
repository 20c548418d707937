"""Branch predictors side by side, for measurements that differ in nothing else."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath

from missrate.analysis import labels, predictors
from missrate.analysis.predictors import Score
from missrate.analysis.rates import Rate
from missrate.model.result import Measurement
from missrate.model.units import format_bytes
from missrate.report.document import Block, Cell, Chart, Note, Section, Series, Table, number
from missrate.report.sections import answer, branch_targets, trends

Groups = Mapping[str, Sequence[Measurement]]
MOST_GROUPS = 12
MOST_LINES = 8
MOST_COLUMNS = 10
MOST_CODE = 20
WHAT_IS_COUNTED = (
    "Only conditional branches count here (Bc and Bcm). A predictor starts untrained, and learns "
    "each outcome before the next branch, which is sooner than in a real pipeline. Its bits are "
    "the storage of its tables and histories."
)


def per_thousand(score: Score) -> str:
    value = score.per_thousand
    return "<0.001" if value and value < 0.001 else number(value, 3)


def heading(score: Score) -> str:
    return "Per 1,000 branches" if score.instructions is None else "Per 1,000 instructions"


def table(found: Sequence[Score]) -> Table:
    most = max(score.mispredicts for score in found) or 1
    rows: list[list[Cell | str]] = [
        [
            *(score.name, number(score.bits), number(score.mispredicts), str(score.rate)),
            Cell(per_thousand(score), score.mispredicts / most),
        ]
        for score in found
    ]
    first = found[0]
    caption = f"Of {first.rate.whole:,} conditional branches"
    if first.instructions is None:
        caption += "; the trace does not count instructions"
    else:
        caption += f" in {first.instructions:,} instructions"
    columns = ["Predictor", "Bits", "Mispredicts", "Rate", heading(first)]
    return answer.without_empty_columns(Table(columns, rows, caption))


def budgets(found: Sequence[Score]) -> list[Block]:
    winners = predictors.best_by_budget(found)
    if len(winners) < 2 or not found[0].rate.whole:
        return []
    rows = [
        [format_bytes(bits // 8), best.name, number(best.bits), str(best.rate), per_thousand(best)]
        for bits, best in winners
    ]
    columns = ["At most", "Best", "Bits", "Rate", heading(found[0])]
    return [Table(columns, rows, text_columns=(0, 1))]


def chart(found: Sequence[Score], whose: str = "") -> list[Block]:
    """Against storage if any kind has several sizes, or else as bars."""
    if len(found) < 2 or not found[0].rate.whole:
        return []
    unit = found[0].unit
    suffix = f": {whose}" if whose else ""
    curves = predictors.curves(found)
    heights = [score.per_thousand or 0 for score in found]
    if all(len(curve) < 2 for curve in curves.values()) and len(found) <= trends.MOST_BARS:
        bars = Series("", range(len(found)), heights)
        names = [score.name for score in found]
        return [Chart(unit.capitalize() + suffix, "bars", "", unit, [bars], names)]
    if not curves:
        return [Note(f"The predictors are not charted: that would take {len(found):,} bars.")]
    series = [
        Series(name, [dot.bits or 0 for dot in curve], [dot.per_thousand or 0 for dot in curve])
        for name, curve in curves.items()
    ]
    series += [
        Series(f"{score.name} (0 bits)", series[0].x[:1], [score.per_thousand or 0], is_level=True)
        for score in found
        if score.bits == 0
    ]
    title = f"{unit.capitalize()} against storage{suffix}"
    is_wide = trends.is_wide([y for line in series for y in line.y])
    blocks: list[Block] = [
        Chart(title, "lines", "storage in bits", unit, series, log_x=True, log_y=is_wide)
    ]
    if any(name.endswith("at its best") for name in curves):
        blocks.append(
            Note(
                "A kind at its best had several numbers swept. Its curve joins those that nothing "
                "of that kind and their size or less beats; the table has them all."
            )
        )
    return blocks


def of_one(measurement: Measurement) -> list[Section]:
    found = predictors.scores([measurement])
    blocks: list[Block] = [table(found), Note(WHAT_IS_COUNTED)] if found else []
    return [
        Section("Branch predictor", blocks, "simulated", in_terminal=True),
        *branch_targets.sections([measurement]),
    ]


def titled(groups: Sequence[Sequence[Measurement]]) -> Groups:
    return dict(zip(labels.apart([group[0] for group in groups]), groups, strict=True))


def charts(groups: Groups) -> list[Block]:
    blocks = [
        block
        for title, group in list(groups.items())[:MOST_GROUPS]
        for block in chart(predictors.scores(group), title if len(groups) > 1 else "")
    ]
    left_out = answer.left_out(MOST_GROUPS, len(groups), "charts", answer.ALL_IN_CSV)
    return blocks + left_out if blocks else []


def side_by_side(groups: Groups) -> list[Block]:
    """A row for each predictor, and a column for each group."""
    rows: dict[tuple[str, int | None], dict[str, str]] = {}
    units: dict[str, str] = {}
    for title, group in groups.items():
        for score in predictors.scores(group):
            rows.setdefault((score.name, score.bits), {})[title] = per_thousand(score)
            units.setdefault(title, score.unit)
    if not (titles := list(units)):
        return []
    caption = "; ".join(f"{title}: {unit}" for title, unit in units.items())
    if len(set(units.values())) == 1:
        caption = units[titles[0]].capitalize()
    cells = [
        [name, number(bits), *(row.get(title, "-") for title in titles)]
        for (name, bits), row in rows.items()
    ]
    return [answer.without_empty_columns(Table(["Predictor", "Bits", *titles], cells, caption))]


def of_rivals(groups: Sequence[Sequence[Measurement]], sources: Mapping[str, str]) -> list[Section]:
    """For a run in which several predictors, target buffers or return stacks compete."""
    by_title = titled(groups)
    if len(groups) > 1:
        blocks, targets = side_by_side(by_title), branch_targets.side_by_side(by_title)
    else:
        found = predictors.scores(groups[0])
        blocks = [table(found)] if found else []
        targets = branch_targets.sections(groups[0])
    blocks += [*charts(by_title), Note(WHAT_IS_COUNTED)] if blocks else []
    lines = [
        block
        for title, group in list(by_title.items())[:MOST_GROUPS]
        if len(predictors.scores(group)) > 1
        for block in by_line(group, sources, title if len(groups) > 1 else "")
    ]
    lines += answer.left_out(MOST_GROUPS, len(groups), "programs") if lines else []
    return [
        Section("Branch predictors", blocks, "simulated", in_terminal=True),
        Section("What each makes of each line", lines, "simulated"),
        *targets,
    ]


def by_line(
    alike: Sequence[Measurement], sources: Mapping[str, str], whose: str = ""
) -> list[Block]:
    """The lines with the most mispredicts under the first predictors, and each one's rate there."""
    by_name = {score.name: run for run in alike if (score := predictors.score(run))}
    shown = dict(list(by_name.items())[:MOST_COLUMNS])
    rates: dict[tuple[str, int], dict[str, Rate]] = {}
    for name, run in shown.items():
        for cost in run.lines:
            if cost.line and cost.counts.get("Bc"):
                rate = Rate(cost.counts["Bcm"], cost.counts["Bc"])
                rates.setdefault((cost.file, cost.line), {})[name] = rate

    def largest_share(place: tuple[str, int]) -> float:
        return max(r.part / (shown[name].counts["Bcm"] or 1) for name, r in rates[place].items())

    missed = sorted(filter(largest_share, rates), key=largest_share, reverse=True)
    places = missed[:MOST_LINES]
    names = {file: PurePath(file).name for file, _ in places}
    if len(set(names.values())) < len(names):
        names = {file: file for file in names}

    def worst_run(place: tuple[str, int]) -> str:
        return labels.in_full(shown[max(rates[place], key=lambda name: rates[place][name].part)])

    rows: list[list[Cell | str]] = [
        [
            Cell(f"{names[file]}:{line}", note=file, run=worst_run((file, line))),
            _code(sources.get(file, ""), line),
            number(next(iter(rates[file, line].values())).whole),
            *(_cell(rates[file, line].get(n), run, f"{file}:{line}") for n, run in shown.items()),
        ]
        for file, line in places
    ]
    if not rows:
        return []
    caption = "The part of each line's branches that is mispredicted"
    caption += f": {whose}" if whose else ""
    note = "Shading shows the line's share of that predictor's mispredicts."
    if len(missed) > len(places):
        note += f" These are the worst {len(places)} of {len(missed):,} lines that mispredict."
    if len(by_name) > len(shown):
        note += f" These are the first {len(shown)} predictors of {len(by_name)}."
    lines = Table(["Line", "", "Branches", *shown], rows, caption, (0, 1))
    return [answer.without_empty_columns(lines), Note(note)]


def _cell(rate: Rate | None, measurement: Measurement, place: str) -> Cell:
    if not rate:
        return Cell("-")
    share = rate.part / (measurement.counts["Bcm"] or 1)
    counts = f"{rate.part:,} of {rate.whole:,}"
    return Cell(str(rate), share, counts, place=place, run=labels.in_full(measurement))


def _code(source: str, line: int) -> str:
    text = " ".join("".join(re.split(r"\r\n?|\n", source)[line - 1 : line]).split())
    return text if len(text) <= MOST_CODE else text[: MOST_CODE - 3] + "..."
