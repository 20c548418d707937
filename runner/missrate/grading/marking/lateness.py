"""How late a submission is, and what that costs."""

import math
import re
from collections.abc import Sequence
from datetime import datetime, timedelta
from fractions import Fraction
from pathlib import Path

from missrate.analysis.metric import exact
from missrate.grading.collecting.roster import Student
from missrate.grading.marking.moments import MomentError, read_moment
from missrate.grading.marking.scoring import to_tenths
from missrate.grading.returning.student_sheet import Directory, read_table, with_students
from missrate.grading.setting.assignment_file import Late
from missrate.model.errors import InputError


def days_late(student: Student, rule: Late) -> int:
    """Each day begun counts. Canvas says that a submission is late but not by how much."""
    submitted, due = student.submitted, student.due or rule.due
    if not (submitted and due):
        return int(student.marked_late)
    return days_begun(due, submitted, rule.due)


def time_between(start: datetime, end: datetime) -> timedelta:
    """Where only one has a time zone, both are read off the same clock."""
    if not (start.tzinfo and end.tzinfo):
        start, end = start.replace(tzinfo=None), end.replace(tzinfo=None)
    return end - start


def days_begun(due: datetime, submitted: datetime, course_due: datetime | None = None) -> int:
    """A student's own deadline is read off the clock of the course's."""
    if due.tzinfo and course_due and course_due.tzinfo:
        due = due.astimezone(course_due.tzinfo)
    return max(math.ceil(time_between(due, submitted) / timedelta(days=1)), 0)


def penalty(points: Fraction, days: int, rule: Late) -> Fraction:
    percent = min(days * exact(rule.percent_per_day), exact(rule.most_percent))
    return min(to_tenths(points * percent / 100), points)


def doubts(students: Sequence[Student], rule: Late) -> list[str]:
    """Where the times are known but the deadline is not, or not exactly."""
    times = [student.submitted for student in students if student.submitted and not student.due]
    if times and not rule.due:
        return ["The [late] table has no `due`, so no time counts as late."]
    if rule.due and not rule.due.tzinfo and (zoned := [time for time in times if time.tzinfo]):
        return [f"`due` has no time zone, so it was read as {zoned[0].tzname()}. Give it one."]
    return []


def read_late_days(path: Path, directory: Directory) -> tuple[dict[str, int], list[str]]:
    """Days by the submission's name, and notes."""
    rows, notes = with_students(read_table(path, ["days"]), directory)
    found: dict[str, int] = {}
    for row in rows:
        days = row.cells["days"]
        if not (whole := re.fullmatch(r"([0-9]{1,4})([.,]00?)?", days)):
            raise InputError(f"{row.where}: {days!r} is not a whole number of days.")
        if found.setdefault(row.student, int(whole[1])) != int(whole[1]):
            raise InputError(f"{row.where}: {row.student} is listed twice, with different days.")
    return found, notes


def read_deadlines(path: Path, directory: Directory) -> tuple[dict[str, datetime], list[str]]:
    """Each submission's own deadline, and notes. A team gets the latest of its members'."""
    filled = [row for row in read_table(path, ["due"]) if row.cells["due"]]
    rows, notes = with_students(filled, directory)
    found: dict[str, datetime] = {}
    for row in rows:
        try:
            due = read_moment(row.cells["due"])
        except MomentError as error:
            raise InputError(f"{row.where}: {error} Write it like 2027-03-05 23:59.") from error
        other = found.setdefault(row.student, due)
        if other != due and row.student not in directory.teams:
            raise InputError(f"{row.where}: {row.student} is listed twice, with different times.")
        if time_between(other, due) > timedelta():
            found[row.student] = due
    return found, notes
