"""Reads a Canvas gradebook or Moodle's offline grading worksheet, and finds the column to fill."""

import re
from collections.abc import Sequence
from pathlib import Path

from missrate.grading.returning.gradebook import NO_MARK, NUMBER, Gradebook
from missrate.grading.returning.people import Person, aliases, folded, login_of, words_of
from missrate.host.csv_file import Sheet, read_sheet
from missrate.model.errors import InputError

_PARTICIPANT = re.compile(r"\D+?(\d+)")
_CANVAS_COLUMN = re.compile(r"(.*?)\s*\((\d+)\)")
_COURSEWORK = re.compile(r"(?i)\s*(lab|homework|hw|assignment|project|exercise|pa)\s*\d*\W+")
_COMMENTS = re.compile(r"feedback|[ck]omm?ent|opmerking", re.IGNORECASE)
_CANVAS_KEYS = ("student", "id", "sis user id", "sis login id")


def read_gradebook(path: Path, column: str | None, titles: Sequence[str]) -> Gradebook:
    sheet = read_sheet(
        path,
        lambda rows: _is_canvas(rows[0]) or _is_moodle(rows),
        "a Canvas gradebook (with Student and ID) or a Moodle worksheet (with Identifier first)",
    )
    if _is_canvas(sheet.headings()):
        return _canvas(path, sheet, column, titles)
    return _moodle(path, sheet, column)


def _is_canvas(header: Sequence[str]) -> bool:
    names = {cell.strip().lower() for cell in header}
    return "id" in names and bool(names & {"student", "lastname"})


def _is_moodle(rows: Sequence[Sequence[str]]) -> bool:
    """Its headers are translated, so it is known by its shape."""
    return (
        len(rows) > 1
        and sum(bool(cell.strip()) for cell in rows[0]) > 2
        and not _PARTICIPANT.fullmatch(rows[0][0].strip())
        and bool(_PARTICIPANT.fullmatch(rows[1][0].strip()))
    )


def _canvas(path: Path, sheet: Sheet, asked: str | None, titles: Sequence[str]) -> Gradebook:
    header, body = sheet.headings(), sheet.body()
    people: list[Person] = []
    above = []
    for at, row in body.items():
        cells = {name.lower(): cell for name, cell in zip(header, row, strict=False)}
        # pandas writes ids like 101.0, since the row of points possible has none.
        cells["id"] = cells["id"].removesuffix(".0")
        if cells["id"]:
            name = cells.get("student") or f"{cells.get('lastname')}, {cells.get('firstname')}"
            keys = [name, *(cells.get(key, "") for key in _CANVAS_KEYS)]
            login = login_of(cells.get("sis login id", ""))
            people.append(Person(at, name, cells["id"], aliases(keys), login=login))
        elif not people:
            above.append(row)
    column = _canvas_column(path, header, [body[person.row] for person in people], asked, titles)
    possible = [row[column] for row in above if NUMBER.fullmatch(row[column])]
    return Gradebook(sheet, "Canvas", people, column, possible[-1] if possible else "")


def _canvas_column(
    path: Path, header: list[str], rows: list[list[str]], asked: str | None, titles: Sequence[str]
) -> int:
    """Only a column that is named, or has the assignment's title, may lose its marks."""
    columns = {at: m for at, name in enumerate(header) if (m := _CANVAS_COLUMN.fullmatch(name))}
    if asked:
        fits = [at for at, m in columns.items() if folded(asked) in map(folded, (m[0], m[1], m[2]))]
    else:
        fits = [at for at, m in columns.items() if _is_titled(m[1], titles)]
    if not fits and not asked:
        fits = [at for at, m in columns.items() if _mentions(m[1], titles)] or list(columns)
        if len(fits) == 1 and any(row[fits[0]] not in NO_MARK for row in rows):
            raise InputError(
                f"{path}: the column {header[fits[0]]} holds marks, and its title is not "
                f"{titles[0]}. Make this assignment in Canvas and export again, or replace those "
                f"marks with --column {columns[fits[0]][2]}."
            )
    if len(fits) != 1:
        names = (
            "; ".join(header[at] for at in columns) or "none: make the assignment in Canvas first"
        )
        raise InputError(f"{path}: name the column to fill with --column. It has: {names}.")
    return fits[0]


def _is_titled(heading: str, titles: Sequence[str]) -> bool:
    """A course may put "Lab 4:" before the title."""
    label = _COURSEWORK.match(heading)
    bare = heading[label.end() :] if label else heading
    return bool({folded(heading), folded(bare)} & {*map(folded, titles)} - {""})


def _mentions(heading: str, titles: Sequence[str]) -> bool:
    """In whole words: "lab1" is neither in "Syllabus" nor in "Lab 10"."""

    def spaced(text: str) -> str:
        return " " + " ".join(re.findall(r"\d+|[^\W\d_]+", text.casefold())) + " "

    return any(spaced(title) in spaced(heading) for title in titles)


def _moodle(path: Path, sheet: Sheet, asked: str | None) -> Gradebook:
    header, body = sheet.headings(), sheet.body()
    names = [name.casefold() for name in header]
    people = [
        Person(
            row=at,
            name=row[1],
            id=match[1],
            aliases=aliases([match[1], *row[:2], *_logins(names, row)]),
            # Under blind marking, files are named like the identifier.
            words=words_of(f"{row[0]} {row[1]}"),
            team=row[names.index("group")] if "group" in names else "",
            login=_login(names, row),
        )
        for at, row in body.items()
        if (match := _PARTICIPANT.fullmatch(row[0]))
    ]
    # The grade stands before the maximum grade, which is the same number in every row.
    values = [{body[person.row][at] for person in people} for at in range(len(header))]
    constant = [
        at for at, found in enumerate(values) if len(found) == 1 and NUMBER.fullmatch(min(found))
    ]
    if (asked or "grade").casefold() in names:
        column = names.index((asked or "grade").casefold())
    elif constant and constant[-1] > 2 and not asked:
        column = constant[-1] - 1
    else:
        raise InputError(f"{path}: name the grade's column with --column: {'; '.join(header)}.")
    possible = min(values[column + 1]) if column + 1 in constant else ""
    comments = [at for at, name in enumerate(header) if at > column and _COMMENTS.search(name)]
    return Gradebook(sheet, "Moodle", people, column, possible, comments[-1] if comments else None)


def _login(names: Sequence[str], row: Sequence[str]) -> str:
    if "username" in names:
        return login_of(row[names.index("username")])
    return next((login_of(cell) for cell in row[2:6] if "@" in cell), "")


def _logins(names: Sequence[str], row: Sequence[str]) -> list[str]:
    """A site chooses which it shows, between the name and the status."""
    end = names.index("status") if "status" in names else 3
    return [cell for at, cell in enumerate(row[2:6], 2) if at < end or "@" in cell]
