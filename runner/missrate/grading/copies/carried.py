"""Keeps what was found about copies when only part of a class is graded again.

The others' code is not at hand then, so nothing can be found out anew about them.
"""

from collections.abc import Mapping

from missrate.model.grades import Grade, Grading
from missrate.model.likeness import Likeness, Pair

_APART = "Graded apart from the class, so this code was not compared with everyone else's."
_BEFORE = "Flagged before: "


def carry_over(before: Grading, part: Grading, places: Mapping[str, int]) -> None:
    """Adds the earlier flags and pairs to `part`. `places` has each name's in the whole class."""
    earlier = {grade.student: grade for grade in before.grades}
    likeness = (before.likeness or Likeness()).model_copy(deep=True)
    for grade in part.grades:
        old = earlier.get(grade.student)
        _carry_flags(grade, old)
        if old and old.files != grade.files:
            _set_aside(likeness, places[grade.student])
    if part.likeness:
        in_class = {at: places[grade.student] for at, grade in enumerate(part.grades)}
        _add(likeness, part.likeness, in_class)
    part.likeness = likeness


def _carry_flags(grade: Grade, old: Grade | None) -> None:
    earlier = [flag.removeprefix(_BEFORE) for flag in old.flags] if old else []
    if not old or old.files != grade.files or _APART in earlier:
        grade.flags.append(_APART)
    grade.flags += [_BEFORE + flag for flag in earlier if flag not in grade.flags]


def _set_aside(likeness: Likeness, place: int) -> None:
    """A resubmission must not hide a copy. The earlier files get a place below the class's."""
    sides = [side for pair in likeness.pairs for side in (pair.left, pair.right)]
    aside = min([0, *(side.place or 0 for side in sides)]) - 1
    for side in sides:
        if side.place == place:
            side.student, side.place = f"{side.student} (earlier files)", aside
    for shown in likeness.sources:
        if shown.place == place:
            shown.place = aside


def _add(likeness: Likeness, more: Likeness, in_class: Mapping[int, int]) -> None:
    def moved(place: int | None) -> int | None:
        return None if place is None else in_class[place]

    def between(pair: Pair) -> set[int | None]:
        return {pair.left.place, pair.right.place}

    known = [*map(between, likeness.pairs)]
    for pair in more.pairs:
        pair.left.place, pair.right.place = moved(pair.left.place), moved(pair.right.place)
    likeness.pairs += [pair for pair in more.pairs if between(pair) not in known]
    for shown in more.sources:
        shown.place = moved(shown.place)
    has_source = {shown.place for shown in likeness.sources}
    likeness.sources += [shown for shown in more.sources if shown.place not in has_source]
