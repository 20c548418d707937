"""All that is settled before grading: the request, who handed in what and when, and the marks."""

from copy import copy
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from missrate.grading.assignment import Assignment
from missrate.grading.collecting.gradescope import read_metadata
from missrate.grading.collecting.roster import Roster, Student
from missrate.grading.marking import lateness, moodle_lateness
from missrate.grading.returning import identities, marks_file
from missrate.grading.returning.gradebook import Gradebook
from missrate.grading.returning.people import Author, Match, Person, printable
from missrate.grading.returning.student_sheet import Directory, Row, some_of, with_students
from missrate.grading.returning.teams import with_teams
from missrate.grading.returning.teams_file import read_teams
from missrate.grading.running.cluster import Address
from missrate.grading.setting.assignment_file import Late
from missrate.model.errors import InputError


@dataclass(frozen=True)
class GradeRequest:
    assignment: Assignment
    submissions: tuple[Path, ...]
    """A class's folder or zip, or one submission's files."""
    out: Path | None = None
    """The report's folder. Without one, no file is written."""
    for_platform: bool = False
    """For Gradescope or Autolab: one student's files whatever their layout, and no pictures."""
    gradebook: Path | None = None
    column: str | None = None
    scale: bool = False
    """Whether the gradebook's scores are scaled to its column's maximum."""
    adjust: Path | None = None
    teams: Path | None = None
    deadlines: Path | None = None
    late_days: Path | None = None
    submitted: datetime | None = None
    metadata: Path | None = None
    """Gradescope's submission_metadata.json."""
    student: str = ""
    """One submission's author: for their own data and marks, or their place in a graded class."""
    fresh: bool = False
    sandbox: bool = True
    cluster: Address | None = None
    cluster_jobs: int | None = None
    """Jobs at once on the cluster. Otherwise its size decides."""

    @property
    def inputs(self) -> list[Path]:
        sheets = self.gradebook, self.adjust, self.teams, self.deadlines, self.late_days
        return [*self.submissions, *filter(None, (*sheets, self.metadata))]


class Register:
    """`matches` has one for each of `students`."""

    def __init__(self, request: GradeRequest, roster: Roster, gradebook: Gradebook | None) -> None:
        self.request, self.gradebook, self.is_class = request, gradebook, roster.is_class
        # They are changed here, and an update makes a second register of the same roster.
        self.students = [copy(student) for student in roster.students]
        authors = [Author(student.name, student.id, student.platform) for student in self.students]
        self.matches = gradebook.matches(authors) if gradebook else [*map(Match, authors)]
        self.late_days: dict[str, int] = {}
        self.notes: list[str] = []
        adjust, spec = request.adjust, request.assignment.spec
        people = gradebook.people if gradebook else []
        rows, about_columns = marks_file.read_filled_rows(adjust) if adjust else ([], [])
        directory = self._settle_class(people, rows) if self.is_class else self._settle_one(people)
        if request.assignment.task.is_per_student:
            identities.check_known(self.students, spec.student_id, self.is_class)
        if spec.late:
            self._set_lateness(spec.late, directory)
        rows, notes = with_students(rows, directory)
        self.marks, about_repeats = marks_file.marks_by_student(rows, spec.rubric)
        self.notes += [*about_columns, *about_repeats]
        if adjust:
            self._tell(adjust, [*notes, *_about_members(rows, directory)], is_used=bool(rows))

    def _settle_one(self, people: list[Person]) -> Directory:
        """Gives a single submission its time and its deadline."""
        if self.request.teams:
            raise InputError("--teams is for a class, and this is one submission.")
        student, rule = self.students[0], self.request.assignment.spec.late
        metadata = read_metadata(self.request.metadata) if self.request.metadata else None
        student.submitted = self.request.submitted
        if metadata and rule:
            student.submitted, student.due = metadata.created_at, metadata.due
            if student.due and rule.due and student.due != rule.due:
                self.notes.append(
                    f"Gradescope's deadline counts, {student.due}, and not `due`, {rule.due}."
                )
        users = metadata.users if metadata else []
        authors = identities.authors_of_one(self.request.student, users)
        student.known_as = identities.of_one(authors)
        match = self.matches[0]
        is_team = match.is_team or len(authors) > 1
        return Directory([Match(match.author, (*match.people, *authors), is_team)], people)

    def _settle_class(self, people: list[Person], rows: list[Row]) -> Directory:
        if self.request.student:
            raise InputError("--student is for one submission.")
        if self.request.submitted or self.request.metadata:
            option = "--submitted" if self.request.submitted else "--metadata"
            raise InputError(f"{option} is for one submission. For a class, use --late-days.")
        platform = self.gradebook.platform if self.gradebook else ""
        entries = list(zip(self.students, self.matches, strict=True))
        listed, about_rows = read_teams(self.request.teams) if self.request.teams else ([], [])
        entries, about_teams = with_teams(entries, people, listed)
        self.notes += [*about_rows, *about_teams]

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
            student.returned_as = identities.upload_names(student, match, platform)
        self.students = [student for student, _ in entries]
        self.matches = [match for _, match in entries]
        return Directory(self.matches, people)

    def _set_lateness(self, rule: Late, directory: Directory) -> None:
        deadlines: dict[str, datetime] = {}
        if self.request.deadlines:
            deadlines, notes = lateness.read_deadlines(self.request.deadlines, directory)
            self._tell(self.request.deadlines, notes, is_used=bool(deadlines))
        if self.request.late_days:
            self.late_days, notes = lateness.read_late_days(self.request.late_days, directory)
            self._tell(self.request.late_days, notes, is_used=bool(self.late_days))
        timings = {}
        if self.gradebook and self.gradebook.platform == "Moodle":
            timings = moodle_lateness.read_timings(self.gradebook)
        has_deadline = any(timing.late_by or timing.extension for timing in timings.values())
        doubts: dict[str, str] = {}
        for student, match in zip(self.students, self.matches, strict=True):
            if student.name in self.late_days:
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
                self.late_days[student.name] = max(days) if student.is_pieced else min(days)
            elif own_due and student.marked_late:
                doubts[student.name] = (
                    "Canvas calls it late but does not say when it came in, so it may have met "
                    "its own deadline."
                )
        if timings:
            unseen = "it shows no deadline of its own"
            used = "Moodle's own deadline counts" if has_deadline else unseen
            self.notes.append(f"Lateness was read from the worksheet, and {used}.")
        for student in self.students:
            if why := doubts.get(student.name):
                self.late_days[student.name] = 0
                flag = f"Lateness is not known, and was not charged. {why}"
                student.flags = [*student.flags, flag]
        if doubts:
            self.notes.append(
                "It is not known how late these were, so they lost nothing: "
                f"{some_of([*doubts])}. See Flags, or give their days with --late-days FILE."
            )

    def _tell(self, path: Path, about_others: list[str], is_used: bool) -> None:
        if self.is_class:
            self.notes += about_others
        elif not is_used:
            # The student may read these notes, so they name nobody else.
            name = printable(path.name)
            self.notes.append(f"No row of {name} is about this submission. See --student.")


def _about_members(rows: list[Row], directory: Directory) -> list[str]:
    named = {
        f"{row.cells['student']} ({row.student})": None
        for row in rows
        if row.student in directory.teams and row.cells["student"] != row.student
    }
    return [f"A member's marks count for the whole team: {some_of([*named])}."] if named else []
