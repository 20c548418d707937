"""The steps of `profile grade`: read what was given, grade everyone, write the folder."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from missrate.analysis import regrade
from missrate.experiment.executor import Executor
from missrate.grading.classroom import grade_all, page_names
from missrate.grading.collecting.roster import Roster, open_as_one, open_roster
from missrate.grading.grader import prepare_grader
from missrate.grading.returning.gradebook import Gradebook, read_gradebook
from missrate.grading.returning.student_sheet import some_of
from missrate.grading.running.cluster import connect
from missrate.host import files, resources
from missrate.host.sandbox import Sandbox
from missrate.library import regrading
from missrate.library.grade_request import GradeRequest
from missrate.library.register import Register, make_register
from missrate.model.errors import InputError
from missrate.model.feedback import Feedback
from missrate.model.grades import FilledGradebook, Grading
from missrate.model.result import Result
from missrate.report import folder
from missrate.report.earlier import (
    ADJUST,
    GRADEBOOK,
    GRADES,
    Earlier,
    is_blank_or_absent,
    read_earlier,
)
from missrate.report.formats import feedback_zip
from missrate.report.formats.feedback_zip import FEEDBACK_ZIP
from missrate.report.pages.class_page import class_page
from missrate.report.pages.feedback_page import feedback_page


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
    earlier = read_earlier(request.out) if request.out else Earlier()
    _check_folder(request, earlier)
    gradebook = _gradebook(request)
    known_ids = {person.id for person in gradebook.people} if gradebook else set()
    paths, wanted = request.submissions, request.assignment.task.wanted
    with (
        open_as_one(paths, wanted)
        if request.for_platform
        else open_roster(paths, wanted, known_ids, request.out)
    ) as roster:
        before = regrading.of_same_work(earlier, request, roster)
        request, notes = regrading.with_marks_file(request, before)
        register = make_register(request, roster, gradebook)
        if before:
            regrading.carry_marks(request, register, before)
        result = _grade_register(request, register, executor, take_feedback)
    assert result.grading
    result.notes += [*notes, *regrading.about_options(request, earlier, before), *register.notes]
    result.grading.adjust_file = regrading.marks_file_of(request, before)
    if before and roster.is_class:
        result.grading.regrade = regrade.compare(before, result.grading)
    before_saving(result)
    if request.out:
        # A spreadsheet that was open all along may have been saved meanwhile.
        _check_folder(request, earlier)
        _save(request, result, register, gradebook)
    return result


def _check(request: GradeRequest) -> None:
    """All that can be refused before any file is read."""
    out, assignment = request.out, request.assignment
    if not request.submissions:
        raise InputError("Name the submissions: a folder, a zip, or one student's files.")
    if (request.late_days or request.deadlines) and not assignment.spec.late:
        raise InputError(f"{assignment.path} has no [late] table, so lateness costs nothing.")
    if request.submitted and request.metadata:
        raise InputError("--metadata holds the time already. Leave out --submitted.")
    if request.scale and not request.gradebook:
        raise InputError("--scale fits the scores to a gradebook's column. Give --gradebook too.")
    if out:
        written = [out / name for name in (*folder.RESULT_FILES, GRADES, GRADEBOOK, FEEDBACK_ZIP)]
        files.check_writable(out, "--out")
        files.refuse_to_overwrite(written, request.inputs, "--out")
        if out.resolve() == request.submissions[0].resolve():
            raise InputError(f"{out} holds the submissions. Name another folder with --out.")


def _check_folder(request: GradeRequest, earlier: Earlier) -> None:
    if not (out := request.out):
        return
    earlier.check_grades_unedited(out, is_grading=True)
    folder.check_zip_is_ours(out)
    if request.gradebook and (out / GRADEBOOK).exists() and not earlier.wrote_gradebook(out):
        raise InputError(
            f"{out / GRADEBOOK} was edited or put there by hand, and would be overwritten. Rename "
            "it, or name another folder with --out."
        )


def _gradebook(request: GradeRequest) -> Gradebook | None:
    if not request.gradebook:
        return None
    titles = [request.assignment.title, request.assignment.name]
    gradebook = read_gradebook(request.gradebook, request.column, titles)
    if request.scale:
        gradebook.check_scalable()
    return gradebook


def _grade_register(
    request: GradeRequest,
    register: Register,
    executor: Executor,
    take_feedback: Callable[[Feedback, bool], None],
) -> Result:
    assignment, out, roster = request.assignment, request.out, register.roster
    private = filter(None, (assignment.path.parent, out, Path.home(), *request.inputs))
    sandbox = Sandbox(request.sandbox, tuple(path.resolve() for path in private))
    pictures = not (roster.is_class or request.for_platform)
    grader = prepare_grader(assignment, sandbox, pictures)
    grader = replace(grader, late_days=register.late_days, fresh=request.fresh)

    def deliver(feedback: Feedback) -> None:
        if out:
            folder.write_page(out / feedback.grade.page, feedback_page(feedback, []))
        take_feedback(feedback, roster.is_class)

    if not request.cluster:
        _make_room(out, roster)
        return grade_all(grader, roster, executor, deliver, register.marks)
    with connect(request.cluster, sandbox) as workers:
        executor = replace(executor, jobs=request.cluster_jobs or workers.jobs())
        _make_room(out, roster)
        result = grade_all(grader, roster, executor, deliver, register.marks, workers.evaluate)
        result.notes += workers.notes()
        return result


def _make_room(out: Path | None, roster: Roster) -> None:
    """Before the first page is written, so that even an interrupted run mixes no two gradings."""
    if out:
        folder.remove_grading(out)
        pages = [Path(page).name for page in page_names(roster.students)]
        folder.remove_stale(out / folder.FEEDBACK, pages)


def _save(
    request: GradeRequest, result: Result, register: Register, gradebook: Gradebook | None
) -> None:
    out, grading = request.out, result.grading
    assert out and grading
    content = None
    if gradebook:
        content, notes = gradebook.filled(grading, register.matches, request.scale)
        digest = resources.digest([content])
        grading.gradebook = FilledGradebook(column=gradebook.column, digest=digest)
        result.notes += [f'The gradebook\'s column "{gradebook.column}" was filled in.', *notes]
    elif (out / GRADEBOOK).exists():
        result.notes.append(f"{out / GRADEBOOK} is not from this grading. It was left alone.")
    is_input = regrading.is_among(out / ADJUST, request.inputs)
    if not (is_input or is_blank_or_absent(out / ADJUST)):
        result.notes.append(
            f"{out / ADJUST} has been filled in, but was NOT used. To use it, give it to --adjust."
        )
    result.notes += _about_zip(grading)
    folder.write_beside_feedback(out, result, class_page(result))
    # After that, so that result.json knows of every gradebook that we wrote.
    if content:
        files.write_atomically(out / GRADEBOOK, content)
    if not is_input:
        folder.write_blank(out, grading)
    feedback_zip.write(out, grading)


def _about_zip(grading: Grading) -> list[str]:
    returned = feedback_zip.returned(grading)
    names = {each.student for each in returned}
    left = [each for each in grading.grades if each.student not in names]
    notes = []
    if returned and left:
        notes.append(f"Not in {FEEDBACK_ZIP}: {some_of([each.student for each in left])}.")
    elif grading.is_class and not grading.gradebook and any(g.platform == "Moodle" for g in left):
        notes.append(
            f"There is no {FEEDBACK_ZIP}, since an id in this download may be a group's. Give "
            "Moodle's grading worksheet with --gradebook."
        )
    if any(each.awaits_marks for each in returned):
        notes.append(f"Some pages in {FEEDBACK_ZIP} say that they are not yet marked.")
    return notes
