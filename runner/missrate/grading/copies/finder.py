"""Takes each submission as it is graded, and flags the copies at the end."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

from missrate.grading.assignment import Assignment
from missrate.grading.copies import traits
from missrate.grading.copies.kept import Kept, keep
from missrate.grading.copies.pairs import flag_alike, flag_identical
from missrate.grading.grader import Grader
from missrate.grading.setting.keys import Files, as_text
from missrate.model.errors import MissrateError
from missrate.model.grades import Grade
from missrate.model.likeness import Likeness


class Comparison:
    """Compares the submissions' source code, which need not build."""

    def __init__(self, starter: Files, reference: Files, outside: set[str]) -> None:
        self._outside = outside
        # A helper that the starter never calls is the starter's too, once a student calls it.
        self._starter = {
            trait
            for names in (outside, None)
            for trait in traits.read(as_text(starter), names).traits
        }
        self._kept: dict[int | None, Kept] = {}
        self.take(None, as_text(reference))

    def take(self, index: int | None, sources: dict[str, str]) -> None:
        """Called from several threads, with the submission's place in the class."""
        if sources:
            self._kept[index] = keep(traits.read(sources, self._outside), self._starter)

    def flag(self, grades: Sequence[Grade], reference: str = "", starter: str = "") -> Likeness:
        """Given a grade for each submission, so a team's members are never compared. `reference`
        and `starter` are the digests of their machine code."""
        likeness = flag_alike(grades, self._kept, flag_identical(grades, reference, starter))
        likeness.as_starter = sum(grade.code == starter for grade in grades if grade.code)
        return likeness


def comparison_for(assignment: Assignment) -> Comparison:
    # Without a harness, the starter shows what is called from outside.
    outside = used_by(assignment.task.harness or assignment.starter) | {*assignment.task.functions}
    return Comparison(assignment.starter, assignment.reference, outside)


def starter_code(grader: Grader) -> str:
    """It serves only to word a flag, so a fault here must not stop the class."""
    if grader.assignment.starter:
        build_only = replace(grader, task=replace(grader.task, trials=()))
        with suppress(MissrateError, OSError):
            return build_only.evaluated(grader.assignment.starter)[0].code
    return ""


def used_by(files: Files) -> set[str]:
    """The functions and outside variables that they name, and where a program starts."""
    text = "\n".join(as_text(files).values())
    declared = " ".join(re.findall(r"\b(?:extern|global)\b.*", text))
    return {"main", "_start", *re.findall(r"\b(\w+) ?\(", text), *re.findall(r"\w+", declared)}
