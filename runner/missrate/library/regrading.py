"""What a grading takes over from the one that it replaces in its folder."""

from dataclasses import replace
from pathlib import Path

from missrate.grading.collecting.roster import Roster
from missrate.grading.returning.people import printable
from missrate.library.register import GradeRequest, Register
from missrate.model.errors import InputError
from missrate.model.grades import Grade, Grading, Mark
from missrate.model.result import Result
from missrate.report.earlier import Earlier

_EASILY_FORGOTTEN = ("teams", "deadlines", "late_days", "scale")


def of_same_work(earlier: Earlier, request: GradeRequest, roster: Roster) -> Grading | None:
    """The earlier grading, if it is of this assignment. A title may have been corrected."""
    if not earlier.grading or earlier.title == request.assignment.title:
        return earlier.grading
    known = {grade.files for grade in earlier.grading.grades} - {""}
    has_same_files = roster.is_class and any(student.digest in known for student in roster.students)
    # The same files may be handed in for two assignments.
    words = earlier.request.get("words")
    named = words[0] if isinstance(words, list) and words else earlier.request.get("assignment")
    if has_same_files and named:
        path = Path(str(named)).resolve()
        if path.name != request.assignment.name and path != request.assignment.path.resolve():
            return None
    return earlier.grading if has_same_files else None


def with_marks_file(
    request: GradeRequest, before: Grading | None
) -> tuple[GradeRequest, list[str]]:
    """Marks must not vanish because --adjust was left out."""
    if request.adjust or not (request.out and before and before.adjust_file):
        return request, []
    path = request.out / before.adjust_file
    how_to_drop = "To drop them, give an --adjust file that has only the header."
    if not path.is_file():
        return request, [f"{path} is gone, so its marks were kept as last read. {how_to_drop}"]
    note = f"Marks were read from {path}, as for the earlier grading here. {how_to_drop}"
    return replace(request, adjust=path), [note]


def marks_file_of(request: GradeRequest, before: Grading | None) -> str:
    """For result.json. A file in the report's folder moves with it."""
    if not request.adjust:
        return before.adjust_file if before else ""
    path = request.adjust.resolve()
    if request.out and path.is_relative_to(request.out.resolve()):
        path = path.relative_to(request.out.resolve())
    return printable(str(path))


def carry_marks(register: Register, before: Grading) -> None:
    """Records which files each mark was given for. A new mark is for the files last graded."""
    by_name = {grade.student: grade for grade in before.grades}
    by_id = {(grade.platform, grade.id): grade for grade in before.grades if grade.id}
    request, kept = register.request, set()
    most = {item.name: item.points for item in request.assignment.spec.rubric}
    for student in register.students:
        old = by_name.get(student.name)
        if not old or old.id != student.id:
            old = by_id.get((student.platform, student.id))
        if not old:
            continue
        if request.adjust:
            marks = register.marks.get(student.name, [])
            register.marks[student.name] = [_dated(mark, old) for mark in marks]
        else:
            register.marks[student.name] = old.marks
            for mark in old.marks:
                if mark.is_of_rubric and (mark.points or 0) > most.get(mark.item, -1):
                    raise InputError(
                        f"The marks for {mark.item} no longer fit the rubric, and their file, "
                        f"{before.adjust_file}, is gone. Give them again with --adjust."
                    )
            kept.add(old.student)
    lost = [grade.student for grade in before.grades if grade.marks and grade.student not in kept]
    if lost and not request.adjust:
        raise InputError(
            f"{lost[0]} has marks from {before.adjust_file}, which is gone, and is not among these "
            "submissions. Give the marks with --adjust, or name another folder with --out."
        )


def _dated(mark: Mark, old: Grade) -> Mark:
    for earlier in old.marks:
        if earlier.model_copy(update={"given_for": ""}) == mark:
            return earlier
    return mark.model_copy(update={"given_for": old.files})


def about_options(request: GradeRequest, earlier: Earlier, before: Grading | None) -> list[str]:
    if not before:
        unused = earlier.grading.adjust_file if earlier.grading and not request.adjust else ""
        note = f"The marks in {unused} were for {earlier.title}, and were not used."
        return [note] if unused else []
    options = [
        f"--{name.replace('_', '-')}"
        for name in _EASILY_FORGOTTEN
        if earlier.request.get(name) and not getattr(request, name)
    ]
    if not options:
        return []
    return [f"The earlier grading here had {' and '.join(options)}, and this one has not."]


def add_earlier_request(result: Result, earlier: Earlier) -> None:
    """Grades that were kept came from the earlier command, so the result records both."""
    if earlier.command and not earlier.command.endswith(result.command):
        result.command = f"{earlier.command}; {result.command}"
    else:
        result.command = earlier.command or result.command
    result.request |= {
        name: earlier.request[name]
        for name in _EASILY_FORGOTTEN
        if earlier.request.get(name) and not result.request.get(name)
    }
