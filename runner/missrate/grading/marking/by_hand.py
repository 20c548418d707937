"""Adds the instructor's marks to a grade.

The order: points for items, their `needs`, the late penalty, bonuses and deductions. A total that
is set by hand is final.
"""

from collections.abc import Sequence
from fractions import Fraction

from missrate.analysis.marks import bonus_of, total_of
from missrate.analysis.metric import exact
from missrate.grading.marking import lateness, scoring
from missrate.grading.setting.assignment_file import AssignmentFile
from missrate.model.grades import NOT_GRADED, Grade, Mark
from missrate.model.units import format_figure


def with_overrides(spec: AssignmentFile, marks: Sequence[Mark]) -> AssignmentFile:
    """If the instructor overrules the item that another `needs`, wrong numbers no longer count."""
    automatic = {item.name for item in spec.rubric if not item.manual}
    overruled = automatic & {mark.item for mark in marks if mark.points is not None}
    rubric = [
        item.model_copy(update={"needs": ""}) if item.needs in overruled else item
        for item in spec.rubric
    ]
    return spec.model_copy(update={"rubric": rubric})


def settle(grade: Grade, spec: AssignmentFile, marks: Sequence[Mark]) -> None:
    """If there are marks, the grade must have been scored with no points withheld."""
    grade.marks = [m.model_copy(update={"given_for": m.given_for or grade.files}) for m in marks]
    if grade.items and marks:
        _mark_items(grade, spec)
    if (total := total_of(grade)) is not None:
        grade.score, grade.late_penalty = total, 0
    elif grade.items:
        add_up(grade, spec)
        if grade.unmarked:
            grade.score, grade.score_so_far = None, grade.score
    elif grade.status != NOT_GRADED and any(mark.points is not None for mark in marks):
        grade.flags.append(
            "It has marks but no score, since nothing could be graded. Give it a `total`."
        )
    if outdated := [mark for mark in grade.marks if grade.files and mark.given_for != grade.files]:
        items = ", ".join(dict.fromkeys(mark.label or "a comment" for mark in outdated))
        grade.flags.append(
            f"The files have changed since this was marked: {items}. The marks still count. Look "
            "again, and change the points or the comment to confirm them."
        )


def _mark_items(grade: Grade, spec: AssignmentFile) -> None:
    automatic = [score.model_copy() for score in grade.items]
    scoring.withhold_unmet(spec, automatic)
    marks = [mark for mark in grade.marks if mark.is_of_rubric]
    given = {mark.item: mark.points for mark in marks if mark.points is not None}
    for score, before in zip(grade.items, automatic, strict=True):
        if score.name in given:
            score.points, score.marked = given[score.name], True
            score.why = "Marked by your instructor."
            if not score.manual:
                score.why = (
                    f"Set by your instructor. The grader gave {format_figure(before.points)}: "
                    f"{before.why}"
                )
    scoring.withhold_unmet(spec, grade.items)
    for score in grade.items:
        if comments := [mark.comment for mark in marks if mark.item == score.name and mark.comment]:
            score.why += f" Comment: {' '.join(comments)}"


def add_up(grade: Grade, spec: AssignmentFile) -> None:
    points = sum((exact(item.points) for item in grade.items), Fraction(0))
    lost = lateness.penalty(points, grade.late_days, spec.late) if spec.late else 0
    grade.score = float(max(points - lost + bonus_of(grade), Fraction(0)))
    grade.late_penalty = float(lost)
