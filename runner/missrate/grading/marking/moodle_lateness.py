"""Who was late, by Moodle's grading worksheet.

Its status says by how much, with Moodle's own deadline and extensions taken into account. Its
dates are in the language and the time zone of whoever downloaded it, and name neither.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from missrate.grading.marking.lateness import days_begun, time_between
from missrate.grading.marking.moments import MomentError, read_moment
from missrate.grading.returning.gradebook import Gradebook

_STATUS_HEADINGS = ("status", "statut", "estado", "estatus", "stato", "état")
_YEAR = re.compile(r"\b\d{4}\b")
_IN_ENGLISH = re.compile(r"(\d{1,3} (year|day|hour|min|sec)s? ){1,2}late")
_MINUTE = timedelta(minutes=1)


class UnknownError(Exception):
    """Why the worksheet does not settle how late someone was."""


@dataclass(frozen=True)
class Timing:
    """What one row says."""

    written: str
    """When the submission last changed. Empty if there is none."""
    late_by: str = ""
    """Like "3 days 1 hour late", in any language."""
    extension: str = ""
    has_status: bool = True


def read_timings(gradebook: Gradebook) -> dict[int, Timing]:
    """Maps the row of each student who handed in to what that row says."""
    names = [name.casefold() for name in gradebook.sheet.headings()]
    body = gradebook.sheet.body()
    rows = {person.row: body[person.row] for person in gradebook.people}
    status_at = next((at for at, name in enumerate(names) if name in _STATUS_HEADINGS), None)
    date_at = _date_column(names, list(rows.values()), gradebook.score_column)
    timings = {}
    for at, row in rows.items():
        written = row[date_at].strip("-") if date_at else ""
        parts = [] if status_at is None else row[status_at].split(" - ")
        extension = next((part for part in parts if _YEAR.search(part)), "")
        late_by = next((p for p in parts if re.search(r"\d", p) and not _YEAR.search(p)), "")
        # Without a date, another number says how long overdue the work is.
        if written or _IN_ENGLISH.fullmatch(late_by):
            timings[at] = Timing(written, late_by, extension, status_at is not None)
    return timings


def _date_column(names: Sequence[str], rows: Sequence[Sequence[str]], grade_at: int) -> int | None:
    """After the grade come the date of the submission, and then that of the grade."""
    if "last modified (submission)" in names:
        return names.index("last modified (submission)")
    dated = [
        at
        for at in range(grade_at + 1, len(names))
        if all(row[at] == "-" or (":" in row[at] and _YEAR.search(row[at])) for row in rows)
    ]
    return dated[0] if len(dated) > 1 else None


def days_late(
    timing: Timing, own_due: datetime | None, due: datetime | None, has_deadline: bool
) -> int:
    """`has_deadline` is whether any row shows that Moodle has one of its own."""
    if own_due:
        return days_begun(own_due, _moment(timing.written), due)
    if _IN_ENGLISH.fullmatch(timing.late_by):
        amounts = {unit: int(n) for n, unit in re.findall(r"(\d+) (year|day)", timing.late_by)}
        # Moodle drops the smaller units, so "3 days" is in the fourth.
        return 365 * amounts.get("year", 0) + amounts.get("day", 0) + 1
    if timing.late_by:
        return _by_the_dates(timing, due)
    if has_deadline or not due:
        return 0
    days = days_begun(due, _moment(timing.written))
    if due.tzinfo and (days or not timing.has_status):
        raise UnknownError(
            f"Moodle calls nobody late, and its time, {timing.written}, has no time zone. If "
            "Moodle has no deadline, write `due` on the worksheet's clock, without a zone."
        )
    return days


def _by_the_dates(timing: Timing, due: datetime | None) -> int:
    """The status is in another language, but its numbers show whether the clocks agree."""
    if deadline := _moment(timing.extension) if timing.extension else due:
        late_by = time_between(deadline, _moment(timing.written))
        stated = [int(number) for number in re.findall(r"\d{1,9}", timing.late_by)]
        # The dates lack their seconds.
        for span in (late_by, late_by + _MINUTE, late_by - _MINUTE):
            if span >= timedelta() and _could_read(span, stated):
                return span.days + 1
    raise UnknownError(
        f'Moodle says "{timing.late_by}", and the time from `due` to {timing.written} is not that.'
    )


def _could_read(late_by: timedelta, stated: list[int]) -> bool:
    """Moodle gives the largest unit and the next, and leaves out one that is 0."""
    hours, minutes = divmod(late_by.seconds // 60, 60)
    if late_by.days or hours:
        pair = (late_by.days, hours) if late_by.days else (hours, minutes)
        return stated == [number for number in pair if number]
    return stated[0] == minutes or (not minutes and len(stated) == 1)


def _moment(written: str) -> datetime:
    try:
        return read_moment(written)
    except MomentError as error:
        raise UnknownError(f"{error} Download the worksheet in English.") from error
