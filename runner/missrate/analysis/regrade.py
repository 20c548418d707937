"""Whose score differs between two gradings, and why."""

from collections.abc import Iterator

from missrate.analysis.marks import bonus_of, total_of
from missrate.model.comparison import Regrade, ScoreChange
from missrate.model.grades import Grade, Grading, ItemScore
from missrate.model.units import format_figure


def compare(before: Grading, after: Grading) -> Regrade:
    pairs = _pairs(before, after)
    changes = [
        ScoreChange(
            student=name,
            before=old.score if old else None,
            after=new.score if new else None,
            reasons=reasons,
        )
        for name, old, new in pairs
        if (reasons := _reasons(old, new))
    ]
    return Regrade(students=len(pairs), changes=changes)


def _pairs(earlier: Grading, later: Grading) -> list[tuple[str, Grade | None, Grade | None]]:
    """Pairs grades by the platform's id, which outlasts a change of name, or else by name."""
    before = [member for grade in earlier.grades for member in grade.by_member()]
    after = [member for grade in later.grades for member in grade.by_member()]
    if len(before) == len(after) == 1 and not (before[0].id and after[0].id):
        return [(after[0].student, before[0], after[0])]
    by_name = {grade.student: grade for grade in before}
    by_id = {(grade.platform, grade.id): grade for grade in before if grade.id}
    unpaired = dict(by_name)
    pairs: list[tuple[str, Grade | None, Grade | None]] = []
    for new in after:
        old = by_name.get(new.student)
        if not old or (old.id and new.id and old.id != new.id):
            old = by_id.get((new.platform, new.id))
        pairs.append((new.student, unpaired.pop(old.student, None) if old else None, new))
    return [*pairs, *((name, old, None) for name, old in unpaired.items())]


def _reasons(old: Grade | None, new: Grade | None) -> list[str]:
    """Why two grades differ. There is no reason if the status and all the points are the same."""
    if not (old and new):
        return ["Only in the earlier grading." if old else "Only in the later grading."]
    found = []
    if old.status != new.status:
        found.append(f"The status was {old.status}, and is {new.status}.")
    if old.items and new.items:
        earlier, later = ({item.name: item for item in grade.items} for grade in (old, new))
        for name in earlier | later:
            found += _about_item(name, earlier.get(name), later.get(name))
        if old.late_penalty != new.late_penalty:
            days = ""
            if old.late_days != new.late_days:
                days = f", as the days late went from {_from_to(old.late_days, new.late_days)}"
            found.append(f"Late penalty: {_from_to(old.late_penalty, new.late_penalty)}{days}.")
    if bonus_of(old) != bonus_of(new):
        found.append(f"Bonus or deduction: {_from_to(float(bonus_of(old)), float(bonus_of(new)))}.")
    if total_of(old) != total_of(new):
        verb = "is no longer" if total_of(new) is None else "was"
        found.append(f"The total {verb} set by hand.")
    if not found and old.score != new.score:
        found.append("The total differs.")
    if found and old.code and new.code and old.code != new.code:
        found.append("The machine code differs.")
    elif found and old.files and new.files and old.files != new.files:
        found.append("The files differ.")
    return found


def _about_item(name: str, old: ItemScore | None, new: ItemScore | None) -> Iterator[str]:
    if new and new.is_unmarked:
        if not old:
            yield f"{name}: a new item, not yet marked."
        elif not old.is_unmarked:
            yield f"{name}: gave {format_figure(old.points)}, and is not marked now."
    elif old and old.is_unmarked:
        now = f"now gives {format_figure(new.points)}" if new else "no longer an item"
        yield f"{name}: {now}."
    elif old and new and old.points != new.points:
        cause = ""
        if new.marked or old.marked:
            cause = ", set by hand" if new.marked else ", no longer set by hand"
        elif old.metric == new.metric and old.value is not None and new.value is not None:
            cause = f", as {new.metric} went from {_from_to(old.value, new.value)}"
            if old.value == new.value:
                cause = " for the same counts"
        yield f"{name}: {_from_to(old.points, new.points)} points{cause}."
    elif old and not new:
        yield f"{name}: no longer an item, and gave {format_figure(old.points)}."
    elif new and not old:
        yield f"{name}: a new item, which gives {format_figure(new.points)}."


def _from_to(old: float, new: float) -> str:
    return f"{format_figure(old)} to {format_figure(new)}"
