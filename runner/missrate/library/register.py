"""Who handed in what and when, and the instructor's marks: all that is settled before grading."""

from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from missrate.grading.collecting.gradescope import read_metadata
from missrate.grading.collecting.roster import Roster, Student
from missrate.grading.marking import lateness, moodle_lateness
from missrate.grading.returning import identities, marks_file
from missrate.grading.returning.gradebook import Gradebook
from missrate.grading.returning.people import Author, Match, Person, printable
from missrate.grading.returning.student_sheet import Directory, Row, some_of, with_students
from missrate.grading.returning.teams import with_teams
from missrate.grading.returning.teams_file import read_teams
from missrate.grading.returning.upload_names import upload_names
from missrate.library.grade_request import GradeRequest
from missrate.model.errors import InputError
from missrate.model.grades import Mark


@dataclass
class Register:
    roster: Roster
    matches: list[Match]
    """One for each of the roster's students."""
    late_days: dict[str, int] = field(default_factory=dict)
    marks: dict[str, list[Mark]] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def make_register(request: GradeRequest, roster: Roster, gradebook: Gradebook | None) -> Register:
    adjust = request.adjust
    people = gradebook.people if gradebook else []
    authors = [Author(student.name, student.id, student.platform) for student in roster.students]
    register = Register(roster, gradebook.matches(authors) if gradebook else [*map(Match, authors)])
    rows, about_columns = marks_file.read_filled_rows(adjust) if adjust else ([], [])
    if roster.is_class:
        _settle_class(request, register, gradebook, rows)
        directory = Directory(register.matches, people)
    else:
        known = _settle_one(request, register)
        match = register.matches[0]
        is_team = match.is_team or len(known) > 1
        directory = Directory([Match(match.author, (*match.people, *known), is_team)], people)
    spec = request.assignment.spec
    if request.assignment.task.is_per_student:
        identities.check_known(register.roster.students, spec.student_id, roster.is_class)
    _set_lateness(request, register, directory, gradebook)
    rows, notes = with_students(rows, directory)
    register.marks, about_repeats = marks_file.marks_by_student(rows, spec.rubric)
    register.notes += [*about_columns, *about_repeats]
    if adjust:
        _tell(register, adjust, [*notes, *_about_members(rows, directory)], is_used=bool(rows))
    return register


def _settle_one(request: GradeRequest, register: Register) -> list[Person]:
    """Gives a single submission its time and its deadline, and returns its authors."""
    if request.teams:
        raise InputError("--teams is for a class, and this is one submission.")
    student, rule = register.roster.students[0], request.assignment.spec.late
    metadata = read_metadata(request.metadata) if request.metadata else None
    student.submitted = request.submitted
    if metadata and rule:
        student.submitted, student.due = metadata.created_at, metadata.due
        if student.due and rule.due and student.due != rule.due:
            register.notes.append(
                f"Gradescope's deadline counts, {student.due}, and not `due`, {rule.due}."
            )
    authors = identities.authors_of_one(request.student, metadata.users if metadata else [])
    student.known_as = identities.of_one(authors)
    return authors


def _settle_class(
    request: GradeRequest, register: Register, gradebook: Gradebook | None, rows: list[Row]
) -> None:
    if request.student:
        raise InputError("--student is for one submission.")
    if request.submitted or request.metadata:
        option = "--submitted" if request.submitted else "--metadata"
        raise InputError(f"{option} is for one submission. For a class, use --late-days.")
    people = gradebook.people if gradebook else []
    platform = gradebook.platform if gradebook else ""
    entries = list(zip(register.roster.students, register.matches, strict=True))
    listed, about_rows = read_teams(request.teams) if request.teams else ([], [])
    entries, about_teams = with_teams(entries, people, listed)
    register.notes += [*about_rows, *about_teams]

    # Someone who handed in by other means, or not at all, can still be given a total.
    directory = Directory([match for _, match in entries], people)
    absent = [directory.find_absent(row.cells["student"], row.where) for row in rows]
    labels = {student.name for student, _ in entries}
    for person in dict.fromkeys(filter(None, absent)):
        name = printable(person.name + (f" ({person.id})" if person.name in labels else ""))
        labels.add(name)
        match = Match(Author(name, person.id, platform), (person,))
        entries.append((Student(name, person.id, platform), match))

    for student, match in entries:
        if not match.is_team:
            student.known_as = identities.in_class(student, match)
        student.returned_as = upload_names(student, match, platform)
    register.roster = Roster([student for student, _ in entries], True)
    register.matches = [match for _, match in entries]


def _about_members(rows: list[Row], directory: Directory) -> list[str]:
    named = {
        f"{row.cells['student']} ({row.student})": None
        for row in rows
        if row.student in directory.teams and row.cells["student"] != row.student
    }
    return [f"A member's marks count for the whole team: {some_of([*named])}."] if named else []


def _set_lateness(
    request: GradeRequest, register: Register, directory: Directory, gradebook: Gradebook | None
) -> None:
    if not (rule := request.assignment.spec.late):
        return
    deadlines: dict[str, datetime] = {}
    if request.deadlines:
        deadlines, notes = lateness.read_deadlines(request.deadlines, directory)
        _tell(register, request.deadlines, notes, is_used=bool(deadlines))
    if request.late_days:
        register.late_days, notes = lateness.read_late_days(request.late_days, directory)
        _tell(register, request.late_days, notes, is_used=bool(register.late_days))
    timings = {}
    if gradebook and gradebook.platform == "Moodle":
        timings = moodle_lateness.read_timings(gradebook)
    has_deadline = any(timing.late_by or timing.extension for timing in timings.values())
    doubts: dict[str, str] = {}
    for student, match in zip(register.roster.students, register.matches, strict=True):
        if student.name in register.late_days:
            continue
        if own_due := deadlines.get(student.name):
            student.due = own_due
            student.remarks = [*student.remarks, f"Your own deadline was {own_due}."]
        if student.submitted:
            continue
        own = [timings[person.row] for person in match.people if person.row in timings]
        try:
            days = [moodle_lateness.days_late(t, own_due, rule.due, has_deadline) for t in own]
        except moodle_lateness.UnknownError as error:
            doubts[student.name] = printable(str(error))
            continue
        if days:
            # Of the same files the earliest copy counts, and of different ones the last.
            register.late_days[student.name] = max(days) if student.is_pieced else min(days)
        elif own_due and student.marked_late:
            doubts[student.name] = (
                "Canvas calls it late but does not say when it came in, so it may have met its "
                "own deadline."
            )
    if timings:
        used = "Moodle's own deadline counts" if has_deadline else "it shows no deadline of its own"
        register.notes.append(f"Lateness was read from the worksheet, and {used}.")
    _leave_in_doubt(register, doubts)


def _tell(register: Register, path: Path, about_others: list[str], is_used: bool) -> None:
    if register.roster.is_class:
        register.notes += about_others
    elif not is_used:
        # The student may read these notes, so they name nobody else.
        name = printable(path.name)
        register.notes.append(f"No row of {name} is about this submission. See --student.")


def _leave_in_doubt(register: Register, doubts: dict[str, str]) -> None:
    for student in register.roster.students:
        if why := doubts.get(student.name):
            register.late_days[student.name] = 0
            student.flags = [*student.flags, f"Lateness is not known, and was not charged. {why}"]
    if doubts:
        register.notes.append(
            f"It is not known how late these were, so they lost nothing: {some_of([*doubts])}. "
            "See Flags, or give their days with --late-days FILE."
        )
