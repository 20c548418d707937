"""What the instructor's marks on one submission come to."""

from fractions import Fraction

from missrate.analysis.metric import exact
from missrate.model.grades import BONUS, TOTAL, Grade, Mark
from missrate.model.units import format_figure


def bonus_of(grade: Grade) -> Fraction:
    """Bonuses less deductions."""
    return sum((exact(mark.points or 0) for mark in grade.marks if mark.is_a(BONUS)), Fraction(0))


def total_of(grade: Grade) -> float | None:
    return next((mark.points for mark in grade.marks if mark.is_a(TOTAL)), None)


def marks_in_words(grade: Grade, with_items: bool = True) -> list[str]:
    """The marks as the student reads them. `with_items` is False where the rubric shows them."""
    shown = set() if with_items else {item.name for item in grade.items}
    marks = [mark for mark in grade.marks if not (mark.is_of_rubric and mark.item in shown)]
    return list(filter(None, map(_in_words, marks)))


def _in_words(mark: Mark) -> str:
    if mark.is_of_rubric:
        return f"{mark.item}: {mark.comment}" if mark.comment else ""
    if mark.points is None:
        return mark.comment
    if mark.item == TOTAL:
        return f"The score was set to {format_figure(mark.points)}. {mark.comment}".strip()
    kind = "Deduction" if mark.points < 0 else "Bonus"
    return f"{kind}: {format_figure(abs(mark.points))}. {mark.comment}".strip()
