"""How late a submission is, and what that costs."""

import math
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from fractions import Fraction
from pathlib import Path

from pydantic import AwareDatetime, BaseModel, ValidationError

from missrate.analysis.metric import exact
from missrate.grading.collecting.roster import Student
from missrate.grading.marking.scoring import to_tenths
from missrate.grading.returning.student_sheet import Directory, read_rows
from missrate.grading.setting.assignment_file import Late
from missrate.host import files
from missrate.model.errors import InputError
from missrate.model.record import describe_invalid

LARGEST_METADATA = 64 << 20


def days_late(student: Student, rule: Late) -> int:
    """Each day begun counts. Canvas says that a submission is late but not by how much."""
    submitted, due = student.submitted, student.due or rule.due
    if not (submitted and due):
        return int(student.marked_late)
    # Where only one has a time zone, both are read off the same clock.
    if not (submitted.tzinfo and due.tzinfo):
        submitted, due = submitted.replace(tzinfo=None), due.replace(tzinfo=None)
    return max(math.ceil((submitted - due) / timedelta(days=1)), 0)


def penalty(points: Fraction, days: int, rule: Late) -> Fraction:
    percent = min(days * exact(rule.percent_per_day), exact(rule.most_percent))
    return min(to_tenths(points * percent / 100), points)


def doubts(students: Sequence[Student], rule: Late) -> list[str]:
    """Where the times are known but the deadline is not, or not exactly."""
    times = [each.submitted for each in students if each.submitted and not each.due]
    if times and not rule.due:
        return ["The [late] table has no `due`, so no time counts as late."]
    if rule.due and not rule.due.tzinfo and (zoned := [time for time in times if time.tzinfo]):
        return [f"`due` has no time zone, so it was read as {zoned[0].tzname()}. Give it one."]
    return []


def read_late_days(path: Path, directory: Directory) -> tuple[dict[str, int], list[str]]:
    """Days by the submission's name, and notes."""
    rows, notes = read_rows(path, ["days"], directory)
    found: dict[str, int] = {}
    for row in rows:
        days = row.cells["days"]
        if not (whole := re.fullmatch(r"([0-9]{1,4})([.,]00?)?", days)):
            raise InputError(f"{row.where}: {days!r} is not a whole number of days.")
        if found.setdefault(row.student, int(whole[1])) != int(whole[1]):
            raise InputError(f"{row.where}: {row.student} is listed twice, with different days.")
    return found, notes


class _Dates(BaseModel):
    due_date: AwareDatetime | None = None


class _User(BaseModel):
    assignment: _Dates | None = None
    """Holds an extension."""


class _Metadata(BaseModel):
    created_at: AwareDatetime
    assignment: _Dates | None = None
    users: list[_User] = []


def read_gradescope_times(path: Path) -> tuple[datetime, datetime | None]:
    """When a submission came in and when it was due. A group has its members' latest deadline."""
    try:
        metadata = _Metadata.model_validate_json(files.read_text(path, LARGEST_METADATA))
    except ValidationError as error:
        raise InputError(
            f"{path} is not Gradescope's submission_metadata.json: {describe_invalid(error)}"
        ) from error
    for_all = (metadata.assignment or _Dates()).due_date
    own = [(user.assignment or _Dates()).due_date or for_all for user in metadata.users]
    return metadata.created_at, max(filter(None, own), default=for_all)
