"""Flags submissions that compile to the same machine code."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from missrate.grading.grader import Grader
from missrate.model.errors import MissrateError
from missrate.model.grades import Grade

MOST_NAMED = 5


def starter_code(grader: Grader) -> str:
    """It serves only to word a flag, so a fault here must not stop the class."""
    if grader.assignment.starter:
        build_only = replace(grader, task=replace(grader.task, trials=()))
        with suppress(MissrateError, OSError):
            return build_only.evaluated(grader.assignment.starter)[0].code
    return ""


def same_code(grades: Sequence[Grade], reference: str, starter: str) -> dict[int, int | None]:
    """By place in the class, another that has the same machine code. None is the reference."""
    groups: dict[str, list[int | None]] = {reference: [None]}
    for place, grade in enumerate(grades):
        groups.setdefault(grade.code, []).append(place)
    return {
        place: group[1] if place == group[0] else group[0]
        for code, group in groups.items()
        if code not in ("", starter) and len(group) > 1
        for place in group
        if place is not None
    }


def flag_identical(grades: Sequence[Grade], reference: str, starter: str) -> None:
    """Machine code is the same whatever the comments, layout and names of variables."""
    by_code: dict[str, list[Grade]] = {}
    for grade in grades:
        by_code.setdefault(grade.code, []).append(grade)
    by_code.pop("", None)
    for code, same in by_code.items():
        for grade in same:
            others = [each.student for each in same[: MOST_NAMED + 1] if each is not grade]
            if code == starter:
                grade.flags.append("The same code as the starter.")
                continue
            named = others[:MOST_NAMED]
            if code == reference:
                named.insert(0, "the reference")
            more = f" and {len(same) - 1 - MOST_NAMED} more" if len(same) > MOST_NAMED + 1 else ""
            if named:
                grade.flags.append(f"Identical machine code to {', '.join(named)}{more}.")
