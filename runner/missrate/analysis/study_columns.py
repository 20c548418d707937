"""The columns of one experiment of a study, and the findings that follow from them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from missrate.analysis import figures, labels
from missrate.analysis.rates import format_percent
from missrate.analysis.speeds import significant
from missrate.model.result import Measurement
from missrate.model.study import Selector, View

Values = list[float | None]
MOST_COMPARED = 8


@dataclass(frozen=True)
class Column:
    name: str
    figure: str
    values: Values

    def text(self, value: float | None) -> str:
        if value is None:
            return "-"
        if self.figure.endswith("_rate"):
            return format_percent(value)
        return f"{value:,.0f}" if self.figure and value == int(value) else significant(value)


@dataclass(frozen=True)
class Experiment:
    view: View
    rows: Sequence[Measurement]

    def labels(self) -> list[str]:
        names = labels.varying(self.rows)
        return [labels.label(row, names) for row in self.rows]

    def raw(self, figure: str) -> Column:
        values = [figures.value(figure, row) for row in self.rows]
        name = figure.replace("_", " ") if figure.isidentifier() else figure
        name = "average access time" if name.lower() == "amat" else name
        if not self.view.per_unit or figures.is_ratio(figure):
            return Column(name, figure, values)
        each = [_over(value, row.units) for value, row in zip(values, self.rows, strict=True)]
        return Column(f"{name} per {self.rows[0].unit or 'unit'}", figure, each)

    def net(self, figure: str) -> Column:
        """What the experiment is about: the figure less the subtracted row's, if there is one."""
        raw = self.raw(figure)
        if not self.view.subtract:
            return raw
        others = self._counterparts(raw.values, self.view.subtract)
        values = [
            None
            if value is None or other is None or selects(self.view.subtract, row)
            else value - other
            for value, other, row in zip(raw.values, others, self.rows, strict=True)
        ]
        return Column(f"{raw.name} less {describe(self.view.subtract)}", figure, values)

    def share(self, figure: str) -> Column:
        pairs = zip(self.net(figure).values, self.raw(figure).values, strict=True)
        return Column("share", "share_rate", [_over(net and 100 * net, raw) for net, raw in pairs])

    def ratio(self, figure: str, baseline: Selector) -> Column:
        values = self.net(figure).values
        pairs = zip(values, self._counterparts(values, baseline), strict=True)
        return Column(f"x {describe(baseline)}", "", [_over(*pair) for pair in pairs])

    def predicted(self, study: Mapping[str, "Experiment"]) -> Column | None:
        if not (predict := self.view.predict) or predict.experiment not in study:
            return None
        other = study[predict.experiment]
        known, own = other.net(other.view.show[0]).values, self.raw(self.view.show[0])
        found = [counterpart(row, other.rows, predict.row) for row in self.rows]
        values = [
            None if at is None or mine is None or (v := known[at]) is None else predict.times * v
            for at, mine in zip(found, own.values, strict=True)
        ]
        return Column("predicted", own.figure, values)

    def _counterparts(self, values: Values, selector: Selector) -> Values:
        found = [counterpart(row, self.rows, selector) for row in self.rows]
        return [None if at is None else values[at] for at in found]


def _over(part: float | None, whole: float | None) -> float | None:
    return part / whole if part is not None and whole and whole > 0 else None


def selects(selector: Selector, row: Measurement) -> bool:
    traits = labels.traits(row)
    return all(str(traits.get(name)).lower() == str(due).lower() for name, due in selector.items())


def describe(selector: Selector) -> str:
    return ", ".join(labels.phrase(name, value) for name, value in selector.items())


def counterpart(row: Measurement, rows: Sequence[Measurement], selector: Selector) -> int | None:
    """The selected row that is like this one in all that sets the selected rows apart."""
    chosen = [at for at, each in enumerate(rows) if selects(selector, each)]
    own = labels.traits(row)
    alike = {name: own.get(name, "") for name in labels.varying([rows[at] for at in chosen])}
    return next((at for at in chosen if selects(alike, rows[at])), None)


def findings(experiment: Experiment, study: Mapping[str, Experiment]) -> Iterator[str]:
    view, names = experiment.view, experiment.labels()
    main = experiment.net(view.show[0])
    known = [
        (value, name) for value, name in zip(main.values, names, strict=True) if value is not None
    ]
    if len(known) > 1:
        (low, best), (high, worst) = min(known), max(known)
        lowest = f"Lowest {main.name}: {best} ({main.text(low)})."
        yield f"{lowest} Highest: {worst} ({main.text(high)})."
    if view.subtract and not view.per_unit and (shares := _span(experiment.share(view.show[0]))):
        yield f"What is left after subtracting {describe(view.subtract)} is {shares} of the whole."
    for baseline in view.baselines:
        for figure in view.show[:2]:
            yield from _against(experiment, figure, baseline)
    if predicted := experiment.predicted(study):
        for name, guess, value in zip(names, predicted.values, main.values, strict=True):
            if guess is not None and value:
                yield (
                    f"{name}: {main.text(guess)} {main.name} predicted, {guess / value:.0%} of the "
                    f"{main.text(value)} found."
                )
    yield from _growth(experiment, main)


def _span(column: Column, rows: Sequence[int] | None = None) -> str:
    places = range(len(column.values)) if rows is None else rows
    values = [value for at in places if (value := column.values[at]) is not None]
    ends = [column.text(pick(values)) for pick in (min, max)] if values else []
    return " to ".join(dict.fromkeys(ends))


def _against(experiment: Experiment, figure: str, baseline: Selector) -> Iterator[str]:
    groups: dict[str, list[int]] = {}
    for at, row in enumerate(experiment.rows):
        if not selects(baseline, row):
            groups.setdefault(labels.label(row, list(baseline)), []).append(at)
    ratios = experiment.ratio(figure, baseline)
    spans = [
        f"{span} times for {name}" for name, rows in groups.items() if (span := _span(ratios, rows))
    ]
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
