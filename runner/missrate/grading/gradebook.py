"""Fills in a copy of a Canvas gradebook or of Moodle's offline grading worksheet."""

import html
import re
import unicodedata
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from missrate.host.csv_file import Sheet, read_sheet
from missrate.model.errors import InputError
from missrate.model.grades import Grade, Grading

_NUMBER = re.compile(r"\d+([.,]\d+)?")
_PARTICIPANT = re.compile(r"\D+?(\d+)")
_CANVAS_COLUMN = re.compile(r"(.*?)\s*\((\d+)\)")
_COMMENTS = re.compile(r"feedback|[ck]omm?ent|opmerking", re.IGNORECASE)
_CANVAS_KEYS = ("student", "id", "sis user id", "sis login id")


@dataclass(frozen=True)
class Person:
    row: int
    name: str
    id: str
    aliases: frozenset[str]


@dataclass(frozen=True)
class Gradebook:
    sheet: Sheet
    platform: str
    people: list[Person]
    score_column: int
    possible: str
    """The most points, as the sheet writes it."""
    comment_column: int | None = None

    def filled(self, grading: Grading) -> tuple[bytes, list[str]]:
        """The copy, and notes on all who did not match."""
        rows = [list(row) for row in self.sheet.rows]
        found = self._matches(grading.grades)
        unmatched, unscored = [], []
        for grade, person in zip(grading.grades, found, strict=True):
            if person is None:
                unmatched.append(grade.student)
            elif grade.score is None:
                unscored.append(f"{grade.student} ({grade.status})")
            else:
                score = f"{grade.score:.2f}".replace(".", "," if "," in self.possible else ".")
                _set(rows[person.row], self.score_column, score)
                if self.comment_column is not None:
                    _set(rows[person.row], self.comment_column, _comment(grade))
        matched = set(found)
        absent = [person.name for person in self.people if person not in matched]
        lists = {
            "Handed in, but matching no one row of the gradebook": unmatched,
            "In the gradebook, but with no submission": absent,
            "Left as they were in the gradebook, for you to decide": unscored,
        }
        notes = [f"{title}: {'; '.join(names)}." for title, names in lists.items() if names]
        if self.possible and float(self.possible.replace(",", ".")) != grading.max_score:
            notes.append(
                f"The gradebook's column is out of {self.possible}, and the scores are out of "
                f"{grading.max_score:g}. They were not scaled."
            )
        printable = [note.encode(errors="replace").decode() for note in notes]
        return replace(self.sheet, rows=rows).encoded(), printable

    def _matches(self, grades: Sequence[Grade]) -> list[Person | None]:
        """By the platform's id where there is one. A doubtful match is none."""
        index: dict[str, list[Person]] = {}
        for person in self.people:
            for key in (f"#{person.id}", *person.aliases):
                index.setdefault(key, []).append(person)
        found: list[Person | None] = []
        for grade in grades:
            key = f"#{grade.id}" if grade.platform == self.platform else _folded(grade.student)
            people = index.get(key, [])
            found.append(people[0] if len(people) == 1 else None)
        claims = Counter(found)
        return [person if claims[person] == 1 else None for person in found]


def read_gradebook(path: Path, column: str | None, titles: Sequence[str]) -> Gradebook:
    sheet = read_sheet(
        path,
        lambda rows: _is_canvas(rows[0]) or _is_moodle(rows),
        "a Canvas gradebook (with Student and ID) or a Moodle worksheet (with Identifier first)",
    )
    header = [cell.strip() for cell in sheet.rows[sheet.header]]
    body = {
        at: [cell.strip() for cell in row] + [""] * (len(header) - len(row))
        for at, row in enumerate(sheet.rows)
        if at > sheet.header and row
    }
    if _is_canvas(header):
        return _canvas(sheet, header, body, _canvas_column(path, header, column, titles))
    return _moodle(path, sheet, header, body, column)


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


def _canvas(sheet: Sheet, header: list[str], body: dict[int, list[str]], column: int) -> Gradebook:
    people, possible = [], ""
    for at, row in body.items():
        cells = {name.lower(): cell for name, cell in zip(header, row, strict=False)}
        if cells["id"]:
            name = cells.get("student") or f"{cells.get('lastname')}, {cells.get('firstname')}"
            keys = [name, *(cells.get(key, "") for key in _CANVAS_KEYS)]
            # pandas writes ids like 101.0, since the row of points possible has none.
            people.append(Person(at, name, cells["id"].removesuffix(".0"), _aliases(keys)))
        elif not people and _NUMBER.fullmatch(row[column]):
            possible = row[column]
    return Gradebook(sheet, "Canvas", people, column, possible)


def _canvas_column(path: Path, header: list[str], asked: str | None, titles: Sequence[str]) -> int:
    columns = {at: m for at, name in enumerate(header) if (m := _CANVAS_COLUMN.fullmatch(name))}
    wanted = [_folded(title) for title in ([asked] if asked else titles)]
    fits = [at for at, m in columns.items() if {*map(_folded, (m[0], m[1], m[2]))} & {*wanted}]
    if not fits and not asked:
        fits = [at for at, m in columns.items() if any(w in _folded(m[1]) for w in wanted if w)]
        fits = fits or list(columns)
    if len(fits) != 1:
        names = (
            "; ".join(header[at] for at in columns) or "none: make the assignment in Canvas first"
        )
        raise InputError(f"{path}: name the column to fill with --column. It has: {names}.")
    return fits[0]


def _moodle(
    path: Path, sheet: Sheet, header: list[str], body: dict[int, list[str]], asked: str | None
) -> Gradebook:
    people = [
        Person(at, row[1], match[1], _aliases([match[1], *row[1:3]]))
        for at, row in body.items()
        if (match := _PARTICIPANT.fullmatch(row[0]))
    ]
    # The grade stands before the maximum grade, which is the same number in every row.
    values = [{body[person.row][at] for person in people} for at in range(len(header))]
    constant = [
        at for at, found in enumerate(values) if len(found) == 1 and _NUMBER.fullmatch(min(found))
    ]
    names = [name.casefold() for name in header]
    if (asked or "grade").casefold() in names:
        column = names.index((asked or "grade").casefold())
    elif constant and constant[-1] > 2 and not asked:
        column = constant[-1] - 1
    else:
        raise InputError(f"{path}: name the grade's column with --column: {'; '.join(header)}.")
    possible = min(values[column + 1]) if column + 1 in constant else ""
    comments = [at for at, name in enumerate(header) if at > column and _COMMENTS.search(name)]
    return Gradebook(sheet, "Moodle", people, column, possible, comments[-1] if comments else None)


def _aliases(keys: Sequence[str]) -> frozenset[str]:
    """A login without its domain, and "Last, First" the other way round too."""
    turned = [" ".join(reversed(key.split(",", 1))) for key in keys]
    turned += [" ".join(reversed(key.rsplit(" ", 1))) for key in keys if "," not in key]
    return frozenset(map(_folded, [*keys, *turned, *(key.split("@")[0] for key in keys)])) - {""}


def _folded(text: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", text).casefold()))


def _set(row: list[str], column: int, text: str) -> None:
    row += [""] * (column + 1 - len(row))
    row[column] = text


def _comment(grade: Grade) -> str:
    """Moodle shows it as HTML."""
    parts = [f"{item.name}: {item.points:g} of {item.max_points:g}." for item in grade.items]
    parts += [f"Late penalty: {grade.late_penalty:g}."] * bool(grade.late_penalty)
    return html.escape(" ".join([*parts, *grade.reason.split()])[:1000], quote=False)
