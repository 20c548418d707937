"""Turns counts into points. All arithmetic is exact, and points are rounded once, to 0.1."""

import math
from collections import Counter
from collections.abc import Mapping
from fractions import Fraction

from missrate.analysis.metric import evaluate, exact
from missrate.grading.assignment_file import AssignmentFile, Item, Ramp
from missrate.grading.task import Evaluation
from missrate.model.counts import Counts
from missrate.model.grades import ItemScore
from missrate.model.units import format_figure

CountsByCase = Mapping[str, Counts]


def to_tenths(points: Fraction) -> Fraction:
    return Fraction(math.floor(10 * points + Fraction(1, 2)), 10)


def counts_by_case(evaluation: Evaluation) -> dict[str, Counts]:
    outcomes = evaluation.outcomes.items()
    return {name: each.measurement.counts for name, each in outcomes if each.measurement}


def value_of(item: Item, counts: CountsByCase) -> Fraction:
    """The metric of the item's cases taken together."""
    added: Counter[str] = Counter()
    for case in item.case:
        added.update(counts[case])
    return evaluate(item.metric, added)


def lower_is_better(item: Item) -> bool:
    if item.steps:
        return min(item.steps)[1] >= max(item.steps)[1]
    return not item.ramp or item.ramp.full < item.ramp.none


def score_items(
    spec: AssignmentFile, evaluation: Evaluation, reference: CountsByCase
) -> list[ItemScore]:
    passed = {name for name, outcome in evaluation.outcomes.items() if not outcome.failure}
    hidden = {case.name for case in spec.case if case.hidden}
    counts = counts_by_case(evaluation)
    scores = []
    for item in spec.rubric:
        score = ItemScore(
            name=item.name,
            points=0,
            max_points=item.points,
            why="No points until the cases pass.",
            metric=item.metric,
            cases=[case for case in item.case if case not in hidden],
            lower_is_better=lower_is_better(item),
        )
        scores.append(score)
        if not spec.required_by(item) <= passed:
            continue
        if not item.metric:
            score.points, score.why = item.points, "The cases pass."
            continue
        value = value_of(item, counts)
        points, why = _earned(item, value, counts, reference)
        score.points = float(points)
        if hidden & set(item.case):
            score.why = f"Scored by {item.metric} on a hidden case."
        else:
            score.value, score.why = float(value), f"{item.metric}: {format_figure(value)}. {why}"
    return scores


def _earned(
    item: Item, value: Fraction, counts: CountsByCase, reference: CountsByCase
) -> tuple[Fraction, str]:
    lower = lower_is_better(item)
    good, bad = ("or less", "or more") if lower else ("or more", "or less")
    if item.steps:
        steps = sorted(item.steps, key=lambda step: -step[1])
        met = [p for at, p in steps if (value <= exact(at) if lower else value >= exact(at))]
        table = ", ".join(f"{points:g} at {format_figure(at)} {good}" for at, points in steps)
        return exact(max(met, default=0)), f"Points: {table}."
    if item.ramp:
        full, none = format_figure(item.ramp.full), format_figure(item.ramp.none)
        why = f"Full marks at {full} {good}, none at {none} {bad}."
        return _on_ramp(item.points, item.ramp, value), why
    assert item.ratio
    speed_up = _mean_speed_up(item, counts, reference)
    why = (
        f"The reference has {format_figure(value_of(item, reference))}, so the speed-up is "
        f"{float(speed_up):.3f}. Full marks at {item.ratio.full:g}, none at {item.ratio.none:g}."
    )
    return _on_ramp(item.points, item.ratio, speed_up), why


def _on_ramp(points: float, ramp: Ramp, value: Fraction) -> Fraction:
    share = (value - exact(ramp.none)) / (exact(ramp.full) - exact(ramp.none))
    return (
        exact(points)
        if share >= 1
        else min(to_tenths(exact(points) * max(share, Fraction(0))), exact(points))
    )


def _mean_speed_up(item: Item, counts: CountsByCase, reference: CountsByCase) -> Fraction:
    assert item.ratio
    speed_ups = []
    for case in item.case:
        ours, theirs = (evaluate(item.metric, each[case]) for each in (reference, counts))
        # Nothing beats a cost of 0.
        speed_ups.append(ours / theirs if theirs > 0 else exact(item.ratio.full))
    return sum(speed_ups, Fraction(0)) / len(speed_ups)
