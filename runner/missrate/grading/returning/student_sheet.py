"""Reads an instructor's CSV that says something about single students, such as their late days."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from missrate.analysis.grouping import grouped
from missrate.grading.returning.people import Match, Person, aliases, folded, printable
from missrate.host.csv_file import Sheet, read_sheet
from missrate.model.errors import InputError
from missrate.model.units import first_few

MOST_NAMED = 20


class Directory:
    """Finds a submission by its name or id, or by an author's name, id or login in a gradebook."""

    def __init__(self, matches: Sequence[Match], people: Sequence[Person] = ()) -> None:
        self.knows_logins = bool(people)
        self._labels = {match.author.label for match in matches}
        self.teams = {match.author.label: match.people for match in matches if match.is_team}
        self._by_key: dict[str, set[str]] = {}
        for match in matches:
            author = match.author
            # In Moodle, a group's id may be somebody else's as a participant.
            is_group_id = match.is_team and author.platform == "Moodle"
            own = [author.label, author.name, "" if is_group_id else author.id]
            for key in aliases(own).union(*(person.aliases for person in match.people)):
                self._by_key.setdefault(key, set()).add(author.label)
        matched = {person.row for match in matches for person in match.people}
        absent = [person for person in people if person.row not in matched]
        self._absent = grouped((key, person) for person in absent for key in person.aliases)

    def find(self, who: str, where: str) -> str | None:
        """The submission's name in the roster, or None if there is none."""
        return min(self._candidates(who, where)[0], default=None)

    def find_member(self, who: str, submission: str) -> Person | None:
        """None if the submission is no team's, or if `who` names the team itself."""
        members = () if who == submission else self.teams.get(submission, ())
        fitting = (member for keys in keys_of(who) for member in members if member.aliases & keys)
        return next(fitting, None)

    def find_absent(self, who: str, where: str) -> Person | None:
        """Someone in the gradebook who handed nothing in."""
        absent = self._candidates(who, where)[1]
        if len(absent) > 1:
            raise _could_be(who, where, (), absent)
        return next(iter(absent), None)

    def _candidates(self, who: str, where: str) -> tuple[set[str], set[Person]]:
        if who in self._labels:
            return {who}, set()
        for keys in keys_of(who):
            found = {label for key in keys for label in self._by_key.get(key, ())}
            absent = {person for key in keys for person in self._absent.get(key, ())}
            if found and len(found) + len(absent) > 1:
                raise _could_be(who, where, found, absent)
            if found or absent:
                return found, absent
        return set(), set()


def keys_of(who: str) -> list[frozenset[str]]:
    """The exact key first, and then looser ones. A spreadsheet may write the id 101 as 101.0."""
    return [frozenset([folded(who.removesuffix(".0"))]), aliases([who])]


def _could_be(who: str, where: str, labels: Iterable[str], absent: Iterable[Person]) -> InputError:
    either = " or ".join(sorted([*labels, *(f"the id {person.id}" for person in absent)]))
    return InputError(f"{where}: {who!r} could be {either}. Give the id or the login.")


@dataclass(frozen=True)
class Row:
    cells: dict[str, str]
    """By heading, in lower case."""
    number: int
    path: Path
    student: str = ""
    """The submission's name in the roster, once that is found."""
    member: Person | None = None
    """Whom it names, if that is one of a team."""
    may_be_title: bool = False
    """True for a line like "Lab 4, late days": it is above the header, and holds no number."""
    quoted_rows: tuple[dict[str, str], ...] = ()
    """Lines inside its quoted cells that look like rows. A stray quote may have swallowed them."""

    @property
    def where(self) -> str:
        return f"{self.path}, row {self.number}"

    def swallows(self, quoted_row: dict[str, str]) -> InputError:
        return InputError(
            f"{self.where}: a quote runs on over a line that looks like the row of "
            f"{quoted_row['student'][:60]!r}. Close the quote, or reword that line if it is part "
            "of the cell."
        )


def check_utf8(text: str, where: str) -> None:
    if text != printable(text):
        raise InputError(f"{where}: {text[:60]!a} is not UTF-8. Save the file as CSV UTF-8.")


def read_table(path: Path, columns: Sequence[str], optional: Sequence[str] = ()) -> list[Row]:
    """The rows that hold anything under `student` or one of these headings."""
    needed = ("student", *columns)
    sheet = read_sheet(
        path,
        lambda rows: set(needed) <= {cell.strip().lower() for cell in rows[0]},
        "a CSV file with the columns " + " and ".join(f"`{name}`" for name in needed),
    )
    header = [name.lower() for name in sheet.headings()]
    read = (*needed, *optional)
    if twice := [name for name in read if header.count(name) > 1]:
        raise InputError(f"{path} has two columns `{twice[0]}`. Rename one.")
    rows = []
    for at, texts in (sheet.above_header() | sheet.body()).items():
        cells = dict.fromkeys(optional, "") | dict(zip(header, texts, strict=False))
        if at < sheet.header:
            if cells["student"] and any(cells[name] for name in read[1:]):
                has_figure = cells[columns[-1]].lstrip("+-")[:1].isdigit()
                rows.append(Row(cells, at + 1, path, may_be_title=not has_figure))
            continue
        row = Row(cells, at + 1, path, quoted_rows=_quoted_rows(sheet, at, header))
        is_header_again = [text.lower() for text in texts] == header
        if is_header_again or not any(cells[name] for name in read):
            continue
        if not cells["student"]:
            raise InputError(f"{row.where} names no student.")
        if any(texts[len(header) :]):
            raise InputError(
                f"{row.where} has more cells than the header. Put text that has a "
                f"{sheet.separator!r} in quotes."
            )
        rows.append(row)
    return rows


def _quoted_rows(sheet: Sheet, at: int, header: list[str]) -> tuple[dict[str, str], ...]:
    """Two stray quotes make one valid cell of all the rows between them."""
    lines = [line.split(sheet.separator) for line in sheet.written[at].splitlines()[1:]]
    rows = [map(str.strip, cells) for cells in lines if len(cells) >= len(header)]
    return tuple(dict(zip(header, cells, strict=False)) for cells in rows)


def with_students(rows: Iterable[Row], directory: Directory) -> tuple[list[Row], list[str]]:
    """The rows about someone who handed in, and a note on the others."""
    found, unknown = [], []
    for row in rows:
        who = row.cells["student"]
        for other in row.quoted_rows:
            if directory.find(other["student"], row.where):
                raise row.swallows(other)
        if student := directory.find(who, row.where):
            found.append(replace(row, student=student, member=directory.find_member(who, student)))
        elif not row.may_be_title:
            check_utf8(who, row.where)
            unknown.append(row)
    if not unknown:
        return found, []
    names = [f"{row.cells['student']} (row {row.number})" for row in unknown]
    advice = "" if directory.knows_logins else " Logins are known only with --gradebook."
    return found, [
        f"Listed in {printable(unknown[0].path.name)}, but with no submission under that name or "
        f"id: {some_of(names)}.{advice}"
    ]


def some_of(names: Sequence[str]) -> str:
    return printable(first_few(names, MOST_NAMED, "; "))
