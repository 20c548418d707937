"""A student's points in words."""

from missrate.analysis.marks import bonus_of, total_of
from missrate.model.grades import Grade, ItemScore
from missrate.model.units import format_figure, plural

NOT_MARKED = "not yet marked"


def figure_text(value: float | None) -> str:
    return "-" if value is None else format_figure(value)


def score_text(grade: Grade, max_score: float) -> str:
    """While items await their marks, it is out of the others' points."""
    if grade.score is not None and (grade.marks or not grade.unmarked):
        return f"{format_figure(grade.score)} / {format_figure(max_score)}"
    so_far = grade.score_so_far if grade.score is None else grade.score
    if so_far is None:
        return "no score"
    awaited = sum(item.max_points for item in grade.items if item.is_unmarked)
    if awaited >= max_score:
        return NOT_MARKED
    return f"{format_figure(so_far)} / {format_figure(max_score - awaited)} so far"


def item_points(item: ItemScore) -> str:
    points = figure_text(None if item.is_unmarked else item.points)
    return f"{points} / {format_figure(item.max_points)}"


def reminders(grade: Grade) -> list[str]:
    """What is not yet marked, and what being late costs."""
    items = [f"{i.name} ({_points(i.max_points)})" for i in grade.items if i.is_unmarked]
    awaited = f"Your instructor has not yet marked: {', '.join(items)}."
    return [awaited, *lateness_text(grade)] if grade.awaits_marks else lateness_text(grade)


def lateness_text(grade: Grade) -> list[str]:
    if not grade.late_days:
        return []
    cost = _points(grade.late_penalty) + (" so far" if grade.awaits_marks else "")
    return [f"Handed in {plural(grade.late_days, 'day')} late, which costs {cost}."]


def bonus_text(grade: Grade) -> list[str]:
    """Without it, the items would not add up to the score."""
    bonus = float(bonus_of(grade))
    if not bonus or total_of(grade) is not None:
        return []
    return [f"Your instructor {'added' if bonus > 0 else 'took away'} {_points(abs(bonus))}."]


def _points(amount: float) -> str:
    return f"{format_figure(amount)} {'point' if amount == 1 else 'points'}"
