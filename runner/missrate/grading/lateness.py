"""How late a submission is, and what that costs."""

import math
import re
from collections.abc import Sequence
from datetime import timedelta
from fractions import Fraction
from pathlib import Path

from missrate.analysis.metric import exact
from missrate.grading.assignment_file import Late
from missrate.grading.roster import Student
from missrate.grading.scoring import to_tenths
from missrate.host.csv_file import read_sheet
from missrate.model.errors import InputError, suggestion


def days_late(student: Student, rule: Late) -> int:
    """Each day begun counts. Canvas says that a submission is late but not by how much."""
    submitted, due = student.submitted, rule.due
    if not (submitted and due):
        return int(student.marked_late)
    # Where only one has a time zone, both are read off the same clock.
    if not (submitted.tzinfo and due.tzinfo):
        submitted, due = submitted.replace(tzinfo=None), due.replace(tzinfo=None)
    return max(math.ceil((submitted - due) / timedelta(days=1)), 0)


def penalty(points: Fraction, days: int, rule: Late) -> Fraction:
    percent = min(days * exact(rule.percent_per_day), exact(rule.most_percent))
    return min(to_tenths(points * percent / 100), points)


def read_late_days(path: Path, students: Sequence[Student]) -> dict[str, int]:
    """Days by student's name, from a sheet that names each by name or id."""

    def headings(row: list[str]) -> list[str]:
        return [cell.strip().lower() for cell in row]

    sheet = read_sheet(
        path,
        lambda rows: {"student", "days"} <= set(headings(rows[0])),
        "a CSV file with the columns `student` and `days`",
    )
    header = headings(sheet.rows[sheet.header])
    known = {key.casefold(): each.name for each in students for key in (each.id, each.name) if key}
    found: dict[str, int] = {}
    for number, row in enumerate(sheet.rows[sheet.header + 1 :], sheet.header + 2):
        cells = dict(zip(header, (cell.strip() for cell in row), strict=False))
        who, days = cells.get("student", ""), cells.get("days", "")
        if not (who or days):
            continue
        where = f"{path}, row {number}"
        if who.casefold() not in known:
            raise InputError(f"{where}: {who!r} handed nothing in. {suggestion(who, known)}")
        if not (whole := re.fullmatch(r"([0-9]{1,4})([.,]0+)?", days)):
            raise InputError(f"{where}: {days!r} is not a whole number of days.")
        if found.setdefault(known[who.casefold()], int(whole[1])) != int(whole[1]):
            raise InputError(f"{where}: {who} is listed twice, with different days.")
    return found
