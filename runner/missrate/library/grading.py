"""The steps of `profile grade`: read what was given, grade everyone, write the folder."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import datetime
from pathlib import Path

from missrate.experiment.executor import Executor
from missrate.grading.assignment import Assignment
from missrate.grading.classroom import grade_all, page_names
from missrate.grading.collecting.roster import Roster, open_as_one, open_roster
from missrate.grading.grader import prepare_grader
from missrate.grading.marking import lateness
from missrate.grading.returning.gradebook import Gradebook, read_gradebook
from missrate.grading.returning.people import Author, Match
from missrate.grading.returning.student_sheet import Directory
from missrate.grading.running.cluster import Address, connect
from missrate.host import files, resources
from missrate.host.sandbox import Sandbox
from missrate.model.errors import InputError
from missrate.model.feedback import Feedback
from missrate.model.grades import FilledGradebook
from missrate.model.result import Result
from missrate.report import folder
from missrate.report.pages.class_page import class_page
from missrate.report.pages.feedback_page import feedback_page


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
    late_days: Path | None = None
    submitted: datetime | None = None
    metadata: Path | None = None
    """Gradescope's submission_metadata.json."""
    student: str = ""
    """The id of one submission's author, from which their own data is drawn."""
    fresh: bool = False
    sandbox: bool = True
    cluster: Address | None = None
    cluster_jobs: int | None = None
    """Jobs at once on the cluster. Otherwise its size decides."""


def _ignore(*_: object) -> None:
    pass


def grade(
    request: GradeRequest,
    executor: Executor,
    before_saving: Callable[[Result], None] = _ignore,
    take_feedback: Callable[[Feedback, bool], None] = _ignore,
) -> Result:
    """`take_feedback` is given each submission's, and whether that is one of a class."""
    _check(request)
    assignment, gradebook = request.assignment, None
    if request.gradebook:
        titles = [assignment.title, assignment.name]
        gradebook = read_gradebook(request.gradebook, request.column, titles)
    people = gradebook.people if gradebook else []
    paths, wanted = request.submissions, assignment.task.wanted
    with (
        open_as_one(paths, wanted)
        if request.for_platform
        else open_roster(paths, wanted, {person.id for person in people}, request.out)
    ) as roster:
        authors = [Author(each.name, each.id, each.platform) for each in roster.students]
        matches = gradebook.matches(authors) if gradebook else [*map(Match, authors)]
        _set_ids(request, roster)
        notes = _set_times(request, roster)
        late_days: dict[str, int] = {}
        if request.late_days:
            late_days, more = lateness.read_late_days(request.late_days, Directory(matches, people))
            notes += more
        result = _grade_roster(request, roster, late_days, executor, take_feedback)
    assert result.grading
    result.notes += notes
    for each, match in zip(result.grading.grades, matches, strict=True):
        if match.is_team:
            each.team = [p.name.encode(errors="replace").decode() for p in match.people]
    before_saving(result)
    if request.out:
        _save(request.out, result, gradebook)
    return result


def _check(request: GradeRequest) -> None:
    """All that can be refused before any file is read."""
    out, assignment = request.out, request.assignment
    if not request.submissions:
        raise InputError("Name the submissions: a folder, a zip, or one student's files.")
    if request.late_days and not assignment.spec.late:
        raise InputError(f"{assignment.path} has no [late] table, so lateness costs nothing.")
    if request.submitted and request.metadata:
        raise InputError("--metadata holds the time already. Leave out --submitted.")
    if out:
        sheets = filter(None, (request.gradebook, request.late_days, request.metadata))
        written = [out / name for name in (*folder.RESULT_FILES, folder.GRADES, folder.GRADEBOOK)]
        files.check_writable(out, "--out")
        files.refuse_to_overwrite(written, [*request.submissions, *sheets], "--out")
        if out.resolve() == request.submissions[0].resolve():
            raise InputError(f"{out} holds the submissions. Name another folder with --out.")


def _set_ids(request: GradeRequest, roster: Roster) -> None:
    kinds = ("name", "id", "login")
    if roster.is_class and request.student:
        raise InputError("--student is for one submission.")
    if request.assignment.task.is_per_student and not (roster.is_class or request.student):
        raise InputError("Each student has data of their own here. Give your id: --student ID")
    for student in roster.students:
        if student.platform:
            student.known_as = {"name": student.name, "id": student.id}
        else:
            student.known_as = dict.fromkeys(kinds, request.student or student.name)


def _set_times(request: GradeRequest, roster: Roster) -> list[str]:
    """Gives a single submission its time and its deadline, and returns notes."""
    if not (request.submitted or request.metadata):
        return []
    if roster.is_class:
        option = "--submitted" if request.submitted else "--metadata"
        raise InputError(f"{option} is for one submission. For a class, use --late-days.")
    student, rule = roster.students[0], request.assignment.spec.late
    student.submitted = request.submitted
    if request.metadata and rule:
        student.submitted, student.due = lateness.read_gradescope_times(request.metadata)
        if student.due and rule.due and student.due != rule.due:
            return [f"Gradescope's deadline counts, {student.due}, and not `due`, {rule.due}."]
    return []


def _grade_roster(
    request: GradeRequest,
    roster: Roster,
    late_days: dict[str, int],
    executor: Executor,
    take_feedback: Callable[[Feedback, bool], None],
) -> Result:
    assignment, out = request.assignment, request.out
    private = filter(None, (assignment.path.parent, out, Path.home(), *request.submissions))
    sandbox = Sandbox(request.sandbox, tuple(path.resolve() for path in private))
    pictures = not (roster.is_class or request.for_platform)
    grader = prepare_grader(assignment, sandbox, pictures)
    grader = replace(grader, late_days=late_days, fresh=request.fresh)

    def deliver(feedback: Feedback) -> None:
        if out:
            folder.write_page(out / feedback.grade.page, feedback_page(feedback, []))
        take_feedback(feedback, roster.is_class)

    if not request.cluster:
        _make_room(out, roster)
        return grade_all(grader, roster, executor, deliver)
    with connect(request.cluster, sandbox) as workers:
        executor = replace(executor, jobs=request.cluster_jobs or workers.jobs())
        _make_room(out, roster)
        result = grade_all(grader, roster, executor, deliver, workers.evaluate)
        result.notes += workers.notes()
        return result


def _make_room(out: Path | None, roster: Roster) -> None:
    """Before the first page is written, so that even an interrupted run mixes no two gradings."""
    if out:
        folder.remove_grading(out)
        pages = [Path(page).name for page in page_names(roster.students)]
        folder.remove_stale(out / folder.FEEDBACK, pages)


def _save(out: Path, result: Result, gradebook: Gradebook | None) -> None:
    assert result.grading
    content = None
    if gradebook:
        content, notes = gradebook.filled(result.grading)
        digest = resources.digest([content])
        result.grading.gradebook = FilledGradebook(column=gradebook.column, digest=digest)
        result.notes += [f'The gradebook\'s column "{gradebook.column}" was filled in.', *notes]
    elif (out / folder.GRADEBOOK).exists():
        result.notes.append(
            f"{out / folder.GRADEBOOK} is not from this grading. It was left alone."
        )
    folder.write_beside_feedback(out, result, class_page(result))
    # Last, so that result.json knows of every gradebook that we wrote.
    if content:
        files.write_atomically(out / folder.GRADEBOOK, content)
