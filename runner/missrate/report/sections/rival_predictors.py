"""The sections of a run in which several predictors, target buffers or return stacks compete."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePath

from missrate.analysis import labels, predictors
from missrate.analysis.rates import Rate
from missrate.model.result import Measurement
from missrate.report.document import Block, Cell, Note, Section, Table, number
from missrate.report.sections import answer, branch_targets
from missrate.report.sections import predictors as compared

MOST_LINES = 8
MOST_COLUMNS = 10
MOST_CODE = 20


def sections(groups: Sequence[Sequence[Measurement]], sources: Mapping[str, str]) -> list[Section]:
    titled = compared.titled(groups)
    if len(groups) > 1:
        blocks, targets = compared.side_by_side(titled), branch_targets.side_by_side(titled)
    else:
        found = predictors.scores(groups[0])
        blocks = [compared.table(found)] if found else []
        targets = branch_targets.sections(groups[0])
    blocks += [*compared.charts(titled), Note(compared.WHAT_IS_COUNTED)] if blocks else []
    lines = [
        block
        for title, group in list(titled.items())[: compared.MOST_GROUPS]
        if len(predictors.scores(group)) > 1
        for block in by_line(group, sources, title if len(groups) > 1 else "")
    ]
    lines += answer.left_out(compared.MOST_GROUPS, len(groups), "programs") if lines else []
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
    table = Table(["Line", "", "Branches", *shown], rows, caption, (0, 1))
    return [answer.without_empty_columns(table), Note(note)]


def _cell(rate: Rate | None, measurement: Measurement, place: str) -> Cell:
    if not rate:
        return Cell("-")
    share = rate.part / (measurement.counts["Bcm"] or 1)
    counts = f"{rate.part:,} of {rate.whole:,}"
    return Cell(str(rate), share, counts, place=place, run=labels.in_full(measurement))


def _code(source: str, line: int) -> str:
    text = " ".join("".join(re.split(r"\r\n?|\n", source)[line - 1 : line]).split())
    return text if len(text) <= MOST_CODE else text[: MOST_CODE - 3] + "..."
