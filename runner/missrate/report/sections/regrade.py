"""Whose score differs between two gradings, and why."""

from missrate.analysis.changes import rise_text
from missrate.model.comparison import Regrade, ScoreChange
from missrate.model.units import plural
from missrate.report.document import Section, Table
from missrate.report.sections import answer
from missrate.report.sections.points import figure_text

ROWS_AT_FIRST = 25


def summary(regrade: Regrade) -> str:
    moved = sum(change.before != change.after for change in regrade.changes)
    if not moved:
        return "No score changed."
    return f"The score changed for {moved:,} of {plural(regrade.students, 'student')}."


def section(title: str, regrade: Regrade) -> Section:
    rows = [*map(_row, regrade.changes)]
    at_first = ROWS_AT_FIRST if len(rows) > 5 else 0
    table = Table(["Student", "Before", "After", "Change", "Why"], rows, "", (0, 4), at_first)
    return Section(title, [answer.without_empty_columns(table)] if rows else [], "", True)


def _row(change: ScoreChange) -> list[str]:
    before, after = change.before, change.after
    rise = "" if before is None or after is None else rise_text(before, after)
    return [change.student, figure_text(before), figure_text(after), rise, " ".join(change.reasons)]
