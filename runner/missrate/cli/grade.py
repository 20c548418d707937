"""`profile grade`."""

import contextlib
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import Any

import click

from missrate.cli import output
from missrate.cli.options import FILE, Options
from missrate.grading import cluster
from missrate.grading.assignment import Assignment, load_assignment
from missrate.grading.classroom import grade_all
from missrate.grading.gradebook import read_gradebook
from missrate.grading.grader import prepare_grader
from missrate.grading.lateness import read_late_days
from missrate.grading.roster import Roster, open_as_one, open_roster
from missrate.host import files
from missrate.host.sandbox import Sandbox
from missrate.model.errors import InputError
from missrate.model.feedback import Feedback
from missrate.model.grades import NOT_GRADED, OK
from missrate.model.result import Result
from missrate.report import folder, platforms, terminal
from missrate.report.class_page import class_page
from missrate.report.feedback_page import feedback_page
from missrate.report.spreadsheet import grades_csv

PLATFORMS = ("gradescope", "autolab")
EXISTING = click.Path(exists=True, dir_okay=False, path_type=Path)

sandbox_option = click.option(
    "--no-sandbox", is_flag=True, help="Run without bubblewrap. Only for code that you trust."
)


def _moment(_context: click.Context, _option: click.Parameter, text: str | None) -> datetime | None:
    try:
        return datetime.fromisoformat(text.replace("Z", "+00:00")) if text else None
    except ValueError as error:
        raise click.BadParameter("write it like 2027-03-01T23:59:00.") from error


@click.command("grade")
@click.argument("assignment")
@click.argument("submissions", nargs=-1, required=True, type=FILE)
@click.option("--gradebook", type=EXISTING, help="Fill in a copy of this Canvas or Moodle CSV.")
@click.option("--column", metavar="TITLE", help="The gradebook's column, if it is not plain.")
@click.option("--late-days", type=EXISTING, help="A CSV with the columns student and days.")
@click.option("--submitted", callback=_moment, metavar="TIME", help="When one file came in.")
@click.option("--fresh", is_flag=True, help="Measure again what was measured before.")
@sandbox_option
@click.option("--scheduler", metavar="ADDRESS", help="Grade on this Dask cluster.")
@click.option("--tls-ca", type=EXISTING, help="The cluster's certificate authority.")
@click.option("--tls-cert", type=EXISTING, help="Your certificate.")
@click.option("--tls-key", type=EXISTING, help="Its key.")
@output.jobs_option
@output.out_option
@click.option(
    "--format",
    type=click.Choice(["table", "json", "csv", *PLATFORMS], case_sensitive=False),
    default="table",
    help="What to print.",
)
def command(**given: Any) -> int:
    """Grade one submission, a folder with a folder a student, or a course platform's zip.

    ASSIGNMENT is a name from `profile list`, or an assignment's or a handout's folder.

    \b
      profile grade transpose transpose.c
      profile grade transpose submissions.zip --gradebook grades-from-canvas.csv
    """
    assignment, paths = load_assignment(given["assignment"]), given["submissions"]
    out = _out_folder(given, assignment)
    gradebook = None
    if given["gradebook"]:
        titles = [assignment.title, assignment.name]
        gradebook = read_gradebook(given["gradebook"], given["column"], titles)
    opener = open_as_one if given["format"] in PLATFORMS else open_roster
    with opener(paths, assignment.task.wanted) as roster:
        result, only = _grade(assignment, roster, out, given)
    assert result.grading
    if gradebook:
        content, notes = gradebook.filled(result.grading)
        files.write_atomically(out / "gradebook.csv", content)
        result.notes += notes
    output.stamp(result, given)
    folder.remove_stale(out / "feedback", [Path(each.page).name for each in result.grading.grades])
    folder.write_result(out, result, class_page(result))
    _print(result, only, out, given)
    statuses = {grade.status for grade in result.grading.grades}
    if NOT_GRADED in statuses:
        return 2
    return int(only is not None and statuses != {OK} and given["format"] not in PLATFORMS)


def _out_folder(given: Options, assignment: Assignment) -> Path:
    paths = given["submissions"]
    inputs = [*paths, *filter(None, (given["gradebook"], given["late_days"]))]
    out = output.out_folder(given, inputs, ["grade", assignment.name, paths[0].resolve().name])
    files.refuse_to_overwrite([out / "grades.csv", out / "gradebook.csv"], inputs, "--out")
    if out.resolve() == paths[0].resolve():
        raise InputError(f"{out} holds the submissions. Name another folder with --out.")
    return out


def _grade(
    assignment: Assignment, roster: Roster, out: Path, given: Options
) -> tuple[Result, Feedback | None]:
    """Also returns the feedback, if the roster is one submission and not a class."""
    if given["late_days"] and not assignment.spec.late:
        raise InputError(f"{assignment.path} has no [late] table, so lateness costs nothing.")
    if given["format"] == "autolab" and (given["submitted"] or given["late_days"]):
        raise InputError("Autolab applies its own late penalty, so give no time or days with it.")
    if given["submitted"] and roster.is_class:
        raise InputError("--submitted is for one submission. For a class, use --late-days.")
    if given["submitted"]:
        roster.students[0].submitted = given["submitted"]
    late_days = read_late_days(given["late_days"], roster.students) if given["late_days"] else {}
    private = (assignment.path.parent, out, Path.home(), *given["submissions"])
    sandbox = Sandbox(not given["no_sandbox"], tuple(path.resolve() for path in private))
    pictures = not roster.is_class and given["format"] not in PLATFORMS
    grader = prepare_grader(assignment, sandbox, pictures)
    grader = replace(grader, late_days=late_days, fresh=given["fresh"])
    kept: list[Feedback] = []

    def deliver(feedback: Feedback) -> None:
        folder.write_page(out / feedback.grade.page, feedback_page(feedback, []))
        kept.extend([] if roster.is_class else [feedback])

    with contextlib.ExitStack() as stack:
        executor, workers = stack.enter_context(output.executor(given)), None
        if given["scheduler"]:
            tls = (given[f"tls_{part}"] for part in ("ca", "cert", "key"))
            address = cluster.Address(given["scheduler"], *tls)
            workers = stack.enter_context(cluster.connect(address, sandbox))
            grader = replace(grader, evaluator=workers.evaluate)
            executor = replace(executor, jobs=given["jobs"] or workers.jobs())
        result = grade_all(grader, roster, executor, deliver)
        result.notes += workers.notes() if workers else []
    return result, kept[0] if kept else None


def _print(result: Result, only: Feedback | None, out: Path, given: Options) -> None:
    assert result.grading
    if given["format"] == "table":
        terminal.show(feedback_page(only, result.notes) if only else class_page(result))
        click.echo(f"\nReport: {out / (only.grade.page if only else 'report.html')}")
        if not only:
            click.echo(f"Grades: {out / 'grades.csv'}")
        if given["gradebook"]:
            click.echo(f"To upload: {out / 'gradebook.csv'}")
        return
    for note in result.notes:
        click.echo(f"Note: {note}", err=True)
    if only and given["format"] == "gradescope":
        text = platforms.gradescope(only)
    elif only and given["format"] == "autolab":
        text = platforms.autolab(only, result.grading.items)
    else:
        text = (
            folder.result_json(result) if given["format"] == "json" else grades_csv(result.grading)
        )
    click.echo(text, nl=False)
