"""The sentences that follow from the columns of one experiment of a study."""

import math
from collections.abc import Iterator, Mapping, Sequence

from missrate.analysis import figures, labels, study_cores
from missrate.analysis.findings import why_not_ranked
from missrate.analysis.speeds import WITHIN_NOISE, some
from missrate.analysis.study_columns import Column, Experiment, Values, describe, selects
from missrate.model.study import Selector

MOST_COMPARED = 8


def findings(
    experiment: Experiment, study: Mapping[str, Experiment], real_cores: int
) -> Iterator[str]:
    view, names = experiment.view, experiment.labels()
    main = experiment.net(view.show[0])
    if doubt := why_not_ranked(experiment.rows):
        yield doubt
        return
    if scaling := study_cores.scaling(experiment):
        yield from study_cores.about_scaling(experiment, scaling, real_cores)
    # Beside a baseline, different programs are there to be changed, not to be raced.
    if not (view.baselines and _has_several_targets(experiment)):
        yield from _extremes(main, names)
    yield from _without_a_cost(main, names, describe(view.subtract))
    if view.subtract and not view.per_unit and (shares := _span(experiment.share(view.show[0]))):
        yield f"What is left after subtracting {describe(view.subtract)} is {shares} of the whole."
    for baseline in view.baselines:
        for figure in view.show[:2]:
            yield from _against(experiment, figure, baseline)
    yield from study_cores.about_protocols(experiment)
    if predicted := experiment.predicted(study):
        for name, guess, value in zip(names, predicted.values, main.values, strict=True):
            if guess is not None and value:
                yield (
                    f"{name}: {main.text(guess)} {main.name} predicted, {guess / value:.0%} of the "
                    f"{main.text(value)} found."
                )
    yield from _growth(experiment, main)


def why_empty(columns: Sequence[Column], names: Sequence[str]) -> Iterator[str]:
    for column in columns:
        for reason in dict.fromkeys(column.reasons.values()):
            rows = [names[at] for at, each in column.reasons.items() if each == reason]
            yield f"{column.name} has no value for {some(rows)}: {reason}."


def _extremes(main: Column, names: Sequence[str]) -> Iterator[str]:
    known = [(value, names[at], at) for at, value in enumerate(main.values) if value is not None]
    if len(known) < 2:
        return
    lowest, highest = min(known)[2], max(known)[2]
    if main.too_close(lowest, highest):
        yield f"The differences in {main.name} are {WITHIN_NOISE}."
        return

    def named(row: int) -> str:
        ties = [name for at, name in enumerate(names) if main.too_close(row, at)]
        tied = f", {WITHIN_NOISE} of {some(ties)}" if ties else ""
        return f"{names[row]} ({main.cell(row)}){tied}"

    among = ", where a cost is left" if main.instead else ""
    yield f"Lowest {main.name}{among}: {named(lowest)}. Highest: {named(highest)}."


def _without_a_cost(main: Column, names: Sequence[str], subtracted: str) -> Iterator[str]:
    if close := [names[at] for at, words in main.instead.items() if words == WITHIN_NOISE]:
        yield f"The difference from {subtracted} is {WITHIN_NOISE} for {some(close)}."
    if faster := [names[at] for at, words in main.instead.items() if words != WITHIN_NOISE]:
        yield (
            f"Faster than {subtracted} itself, so that no cost is left: {some(faster)}. If these "
            "do more work, the times do not add up, and differences of that size are noise too."
        )


def _has_several_targets(experiment: Experiment) -> bool:
    selected = {name for baseline in experiment.view.baselines for name in baseline}
    return len({row.target for row in experiment.rows}) > 1 and not selected & {"target", "impl"}


def _span(column: Column, rows: Sequence[int] | None = None, names: Sequence[str] = ()) -> str:
    """With names for the rows, it says whose the ends are."""
    places = range(len(column.values)) if rows is None else rows
    known = [(value, at) for at in places if (value := column.values[at]) is not None]
    ends = {column.text(value): at for value, at in (min(known), max(known))} if known else {}
    if names and len(ends) > 1:
        return " to ".join(f"{text} ({names[at]})" for text, at in ends.items())
    return " to ".join(ends)


def _against(experiment: Experiment, figure: str, baseline: Selector) -> Iterator[str]:
    groups: dict[str, list[int]] = {}
    for at, row in enumerate(experiment.rows):
        if not selects(baseline, row):
            groups.setdefault(labels.label(row, list(baseline)), []).append(at)
    ratios = experiment.ratio(figure, baseline)
    spans = []
    for name, rows in groups.items():
        clear = [at for at in rows if at not in ratios.instead]
        targets = (
            [row.target for row in experiment.rows] if _has_several_targets(experiment) else []
        )
        parts = [f"{span} times"] if (span := _span(ratios, clear, targets)) else []
        if len(clear) < len(rows):
            parts.append(WITHIN_NOISE)
        if parts:
            spans.append(f"{' or '.join(parts)} for {name}")
    if spans:
        name = experiment.net(figure).name
        yield f"Relative to {describe(baseline)}, {name}: {'; '.join(spans[:MOST_COMPARED])}."


def _growth(experiment: Experiment, main: Column) -> Iterator[str]:
    """The power of the message's length that the figure grows with, over the longer half."""
    rows = experiment.rows
    lengths = sorted({int(row.parameters.get("bytes", 0)) for row in rows})
    if len(lengths) < 4 or experiment.view.per_unit or figures.is_ratio(main.figure):
        return
    short, long = lengths[len(lengths) // 2], lengths[-1]
    ratios = experiment.ratio(main.figure, {"bytes": short}).values
    powers: Values = [
        math.log(ratio, long / short)
        for row, ratio in zip(rows, ratios, strict=True)
        if ratio and ratio > 0 and row.parameters.get("bytes") == long
    ]
    if span := _span(Column("", "", powers)):
        yield (
            f"From {short:,} to {long:,} bytes, {main.name} grow as the length to the power "
            f"{span}; 1 is linear."
        )
