"""Reads the instructor's --adjust file: `student,item,points,comment`."""

import re
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from missrate.grading.returning.people import Person, folded, printable
from missrate.grading.returning.student_sheet import Row, check_utf8, read_table, some_of
from missrate.grading.setting.rubric import Item
from missrate.model.errors import InputError
from missrate.model.grades import BONUS, DEDUCTION, TOTAL, Mark
from missrate.model.units import format_figure

LONGEST_COMMENT = 10_000
_COMMENT_HEADINGS = ("comment", "comments", "feedback")
_KINDS = {TOTAL: TOTAL, "score": TOTAL, BONUS: BONUS, DEDUCTION: DEDUCTION, "comment": "", "": ""}
_POINTS = re.compile(r"(?P<sign>[+\-\u2212]?) ?(?P<digits>[0-9]{1,6}([.,][0-9]*)?|[.,][0-9]+)")


def read_filled_rows(path: Path) -> tuple[list[Row], list[str]]:
    """The rows that have points or a comment, and a note on any column that was not read."""
    rows = read_table(path, ["item", "points"], _COMMENT_HEADINGS)
    read = ("student", "item", "points", *_COMMENT_HEADINGS)
    unread = {
        f"`{heading}`" if heading else "one without a heading": None
        for row in rows
        for heading, text in row.cells.items()
        if text and heading not in read and not row.may_be_title
    }
    note = f"These columns of {printable(path.name)} were not read: {some_of([*unread])}."
    return [row for row in rows if row.cells["points"] or _comment(row)], [note] if unread else []


def marks_by_student(
    rows: Sequence[Row], rubric: Sequence[Item]
) -> tuple[dict[str, list[Mark]], list[str]]:
    """The marks, and notes on bonuses and deductions that are repeated.

    Those add up, unless they are written out for several members of one team. To repeat any other
    row changes nothing.
    """
    found: dict[str, list[Mark]] = {}
    written: Counter[tuple[str, Person | None, str]] = Counter()
    for_members: Counter[tuple[str, str]] = Counter()
    added, merged = [], []
    for row in rows:
        mark, others = _mark(row, rubric), found.setdefault(row.student, [])
        if mark in others and not mark.is_a(BONUS):
            continue
        label, content = f"{row.student} (row {row.number})", repr(mark)
        if row.member:
            # A team gets a mark as often as the member who has it most often.
            written[row.student, row.member, content] += 1
            if written[row.student, row.member, content] <= for_members[row.student, content]:
                merged.append(label)
                continue
            for_members[row.student, content] += 1
        if mark in others:
            added.append(label)
        for other in others:
            _check_agree(mark, other, row)
        others.append(mark)
    lists = {
        "A bonus or deduction is repeated, and counts each time": added,
        "A bonus or deduction repeats another member's, and counts once for the team": merged,
    }
    return found, [f"{title}: {some_of(labels)}." for title, labels in lists.items() if labels]


def _check_agree(mark: Mark, other: Mark, row: Row) -> None:
    if mark.points is None or other.points is None:
        return
    is_same = (mark.item, mark.is_of_rubric) == (other.item, other.is_of_rubric)
    if is_same and mark.points != other.points and not mark.is_a(BONUS):
        raise InputError(
            f"{row.where}: {row.student} has {format_figure(other.points)} for {mark.item} in an "
            f"earlier row, and {format_figure(mark.points)} in this one. Keep one."
        )
    if (mark.is_a(TOTAL) and other.is_a(BONUS)) or (mark.is_a(BONUS) and other.is_a(TOTAL)):
        raise InputError(
            f"{row.where}: {row.student} has a `total`, which is final, and also a bonus or a "
            "deduction. Keep one."
        )


def _comment(row: Row) -> str:
    return " ".join(filter(None, (row.cells[name] for name in _COMMENT_HEADINGS)))


def _mark(row: Row, rubric: Sequence[Item]) -> Mark:
    comment = re.sub(r"\r\n?", "\n", _comment(row))
    check_utf8(comment, row.where)
    # Beside one submission the other students are not known, but their rows name an item.
    names = {*(folded(item.name) for item in rubric), *_KINDS} - {""}
    for other in row.quoted_rows:
        if folded(other["item"]) in names and _POINTS.fullmatch(other["points"].strip('"')):
            raise row.swallows(other)
    if len(comment) > LONGEST_COMMENT:
        raise InputError(f"{row.where}: a comment may have {LONGEST_COMMENT:,} characters at most.")
    full_marks = round(sum(scored.points for scored in rubric), 6)
    sign, points = _points(row, full_marks)
    item = _item(row, rubric)
    if isinstance(item, Item):
        _check_share(row, sign, points, item.name, item.points)
        return Mark(item=item.name, is_of_rubric=True, points=points, comment=comment)
    if points is None:
        return Mark(comment=comment)
    if not item:
        raise InputError(f"{row.where} has points, but no item. {_choices(rubric)}")
    if item == TOTAL:
        _check_share(row, sign, points, "the total", full_marks)
        return Mark(item=TOTAL, points=points, comment=comment)
    if points > full_marks:
        raise InputError(
            f"{row.where}: {row.cells['points']} is more than all {full_marks:g} points."
        )
    is_negative = item == DEDUCTION or sign not in ("", "+")
    return Mark(item=BONUS, points=-points if is_negative else points, comment=comment)


def _item(row: Row, rubric: Sequence[Item]) -> Item | str:
    """A rubric item, or else one of the kinds."""
    name = row.cells["item"]
    fits = [item for item in rubric if item.name == name]
    if not fits and folded(name):
        fits = [item for item in rubric if folded(item.name) == folded(name)]
    if len(fits) == 1:
        return fits[0]
    if name.lower() in _KINDS:
        return _KINDS[name.lower()]
    check_utf8(name, row.where)
    raise InputError(f"{row.where}: there is no item {name[:100]!r}. {_choices(rubric)}")


def _choices(rubric: Sequence[Item]) -> str:
    names = dict.fromkeys([*(item.name for item in rubric), TOTAL, BONUS, DEDUCTION])
    return f"Name one of: {', '.join(names)}."


def _points(row: Row, full_marks: float) -> tuple[str, float | None]:
    """The sign as it is written, and the amount."""
    if not (text := row.cells["points"]):
        return "", None
    if not (match := _POINTS.fullmatch(text)):
        raise InputError(f"{row.where}: {text[:60]!r} is not a number of points, like 3 or 2.5.")
    if match["digits"].isdigit() and re.fullmatch(r"\d{1,2}", decimals := _comment(row)):
        raise InputError(
            f"{row.where}: this could be {text}.{decimals} points, or {text} with the comment "
            f"{decimals}. Write the number with a point, or the comment in words."
        )
    if full_marks >= 1000 and re.fullmatch(r"[1-9]\d{0,2}[.,]\d{3}", match["digits"]):
        raise InputError(f"{row.where}: {text} could be thousands. Write it like 1250 or 1.25.")
    return match["sign"], round(float(match["digits"].replace(",", ".")), 3)


def _check_share(row: Row, sign: str, points: float | None, name: str, most: float) -> None:
    if sign or (points or 0) > most:
        raise InputError(
            f"{row.where}: {name} takes 0 to {format_figure(most)} points, and not "
            f"{row.cells['points']}. To add or take away points, use the item `bonus` or "
            "`deduction`."
        )
