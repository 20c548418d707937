"""Points the instructor to submissions worth a look. A flag never changes a score."""

import math
from collections.abc import Iterator

from missrate.analysis.metric import exact
from missrate.grading.marking.scoring import counts_by_case, is_too_cheap, value_of, values_by_case
from missrate.grading.setting.assignment_file import AssignmentFile
from missrate.grading.setting.task import Evaluation, Task
from missrate.model.units import format_figure

# On an easy trace, a predictor that warms up faster beats tage:64 honestly.
WARM_UP_SHARE = 0.002
# Luck goes so far about once in three million times.
MOST_DEVIATIONS = 5


def too_cheap(spec: AssignmentFile, evaluation: Evaluation, reference: Evaluation) -> Iterator[str]:
    """Counts are not tamper-proof, and a case without a twin can be learnt by heart."""
    counts, ours = values_by_case(evaluation), values_by_case(reference)
    share = exact(spec.flag_below)
    for item in spec.rubric:
        if is_too_cheap(spec, item, counts, ours):
            value, usual = (format_figure(value_of(item, values)) for values in (counts, ours))
            yield f"Implausibly cheap: {item.name} has {value}, and the reference {usual}."
            return
    for case in counts_by_case(evaluation).keys() & counts_by_case(reference).keys():
        for name, usual_bytes in reference.outcomes[case].touched.items():
            touched = evaluation.outcomes[case].touched.get(name, 0)
            if touched < share * usual_bytes:
                yield f"Implausibly cheap: it gives the answer while using little of {name}."
                return


def too_prescient(spec: AssignmentFile, task: Task, evaluation: Evaluation) -> Iterator[str]:
    """A predictor's code can hold what it has learnt of a trace by heart."""
    by_case = counts_by_case(evaluation)
    for trial in task.trials:
        counts, least = by_case.get(trial.name), spec.flag_below * trial.yardstick
        if counts and counts["Bcm"] + WARM_UP_SHARE * counts["Bc"] < least:
            yield (
                f"Implausibly good: {counts['Bcm']:,} mispredicts on {trial.name}, where tage:64 "
                f"has {trial.yardstick:,}."
            )
            break
    if tosses := evaluation.on_coin_tosses:
        count, wrong = tosses["Bc"], tosses["Bcm"]
        if count / 2 - wrong > MOST_DEVIATIONS * math.sqrt(count) / 2:
            yield f"It beats chance: {wrong:,} mispredicts on {count:,} random outcomes."
