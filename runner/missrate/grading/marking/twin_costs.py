"""Scores a case's twin in its place, where the twin costs far more.

Otherwise the open case counts, so that students see at home the score that they will get.
"""

from missrate.analysis.metric import exact
from missrate.grading.marking import agreement, scoring
from missrate.grading.setting.assignment_file import AssignmentFile
from missrate.grading.setting.rubric import Item
from missrate.grading.setting.task import Evaluation
from missrate.model.grades import ItemScore


def unlike_twins(spec: AssignmentFile, item: Item, evaluation: Evaluation) -> dict[str, bool]:
    """The item's cases whose twins are beyond the tolerance, and whether each twin is worse."""
    found = {}
    for case in item.case:
        outcome = evaluation.outcomes.get(case)
        if not (outcome and outcome.twin) or item.within is not None:
            continue
        alone = item.model_copy(update={"case": [case]})
        both = [{case: run.values} for run in (outcome, outcome.twin)]
        if not scoring.has_values(spec, alone, both[0]):
            continue
        if not scoring.has_values(spec, alone, both[1]):
            found[case] = True
        else:
            shown, twin = (scoring.value_of(alone, values) for values in both)
            if abs(twin - shown) > exact(spec.twin_tolerance) * min(abs(shown), abs(twin)):
                found[case] = (twin > shown) == scoring.lower_is_better(item)
    return found


def score_items(
    spec: AssignmentFile,
    evaluation: Evaluation,
    reference: scoring.ValuesByCase,
    starter: scoring.ValuesByCase,
) -> tuple[list[ItemScore], list[str]]:
    """The scores, and flags for the instructor."""
    scores = scoring.score_items(spec, evaluation, reference, starter)
    values = scoring.values_by_case(evaluation)
    cut: dict[str, None] = {}
    for at, item in enumerate(spec.rubric):
        cases = [case for case, worse in unlike_twins(spec, item, evaluation).items() if worse]
        is_right = not agreement.wrong_cases(spec, item, evaluation)
        if cases and is_right and spec.required_by(item) <= values.keys():
            swapped = {case: evaluation.outcomes[case].twin for case in cases}
            twins = evaluation.model_copy(update={"outcomes": evaluation.outcomes | swapped})
            points = scoring.score_items(spec, twins, reference, starter)[at].points
            # A stored answer must not lead the leaderboard, even with good code behind it.
            if points < scores[at].points or scoring.is_too_cheap(spec, item, values, reference):
                # As of any hidden case, the cost itself is not shown.
                scores[at].points, scores[at].value = points, None
                scores[at].why = (
                    f"Scored by {item.metric} on the hidden twin of {' and '.join(cases)}. It has "
                    "the same size and other data, and on it the code does worse."
                )
                cut |= dict.fromkeys(cases)
    scoring.withhold_unmet(spec, scores)
    flag = f"Made for the open data: it does worse on the twin of {' and '.join(cut)}."
    return scores, [flag] if cut else []
