"""Cases whose data each student draws from their own id."""

import unicodedata
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from pydantic import ValidationError

from missrate.grading.running import drawing
from missrate.grading.setting.task import Trial
from missrate.host import files, resources
from missrate.host.csv_file import read_sheet
from missrate.model.errors import InputError
from missrate.model.record import Record

# Stands in for a student where an assignment is checked or exported.
EXAMPLE = "example"
FILE_NAME = "students.json"
LARGEST_FILE = 256 << 20
# By `student_id`: our own heading, those of Canvas and Moodle, and a plain list's.
_HEADINGS = {
    "login": ("login", "sis login id", "username", "email address", "email", "student"),
    "id": ("id", "student"),
    "name": ("name", "full name", "student"),
}


class OwnAnswer(Record):
    expected: str
    """As Latin-1."""
    reference: dict[str, int | str]


class OwnAnswers(Record):
    """A handout has no reference, so it stores the answers: `students[key_of(student)][case]`."""

    students: dict[str, dict[str, OwnAnswer]] = {}


def read_own_answers(folder: Path) -> OwnAnswers:
    if not (path := folder / FILE_NAME).exists():
        return OwnAnswers()
    try:
        return OwnAnswers.model_validate_json(files.read_bytes(path, LARGEST_FILE))
    except ValidationError as error:
        raise InputError(f"{path} is damaged. Download the handout again.") from error


def plain_id(text: str) -> str:
    """One spelling for " Ann  Lee" and "ann lee", since a student may type either."""
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def key_of(student: str) -> str:
    return resources.digest(["student", plain_id(student)])


def drawn_trial(trial: Trial, student: str) -> Trial:
    if not trial.template:
        return trial
    seed = f"{key_of(student)} {trial.name}".encode()
    student, text = plain_id(student), trial.template.input
    return replace(
        trial,
        arguments=drawing.filled_arguments(trial.template.args, seed, student),
        stdin=trial.stdin if text is None else drawing.filled(text, seed, student),
        expected=None,
        student=student,
    )


def read_ids(path: Path, kind: str) -> list[str]:
    """The students' ids, from the best column that the sheet has. ann@uni.edu has the login ann."""

    def column(row: Sequence[str]) -> int | None:
        names = [cell.strip().lower() for cell in row]
        return next((names.index(heading) for heading in _HEADINGS[kind] if heading in names), None)

    expected = f"a CSV with a column named {kind} or student"
    sheet = read_sheet(path, lambda rows: column(rows[0]) is not None, expected)
    at = column(sheet.headings()) or 0
    cells = [row[at] for row in sheet.body().values()]
    ids = [cell.partition("@")[0] if kind == "login" else cell for cell in cells]
    if not any(ids):
        raise InputError(f"{path} names no student.")
    return sorted({plain_id(typed) for typed in ids if typed})
