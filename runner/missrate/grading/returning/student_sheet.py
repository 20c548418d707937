"""Reads an instructor's CSV that says something about single students, such as their late days."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from missrate.grading.returning.people import Match, Person, aliases, folded
from missrate.host.csv_file import read_sheet
from missrate.model.errors import InputError

MOST_NAMED = 20


class Directory:
    """Finds a submission by its name or id, or by what a gradebook calls any of its authors."""

    def __init__(self, matches: Sequence[Match], people: Sequence[Person] = ()) -> None:
        self.knows_logins = bool(people)
        self._labels = {each.author.label for each in matches}
        self._by_key: dict[str, set[str]] = {}
        self._absent: dict[str, set[str]] = {}
        for each in matches:
            author = each.author
            # A group's id may be somebody else's as a participant.
            own = [author.label, author.name, "" if each.is_team else author.id]
            for key in aliases(own).union(*(person.aliases for person in each.people)):
                self._by_key.setdefault(key, set()).add(author.label)
        matched = {person for each in matches for person in each.people}
        for person in people:
            if person not in matched:
                for key in person.aliases:
                    self._absent.setdefault(key, set()).add(person.id)

    def find(self, who: str, where: str) -> str | None:
        """The submission's name in the roster, or None if there is none."""
        if who in self._labels:
            return who
        # Spreadsheets write ids like 101.0.
        for keys in ({folded(who.removesuffix(".0"))}, aliases([who])):
            found = {label for key in keys for label in self._by_key.get(key, ())}
            absent = {f"the id {id}" for key in keys for id in self._absent.get(key, ())}
            if found and len(found | absent) > 1:
                either = " or ".join(sorted(found | absent))
                raise InputError(f"{where}: {who!r} could be {either}. Give the id or the login.")
            if found or absent:
                return min(found, default=None)
        return None


@dataclass(frozen=True)
class Row:
    student: str
    """The submission's name in the roster."""
    cells: dict[str, str]
    where: str
    """The file and the row, for messages."""


def read_rows(
    path: Path, columns: Sequence[str], directory: Directory
) -> tuple[list[Row], list[str]]:
    """The rows about someone who handed in, and a note on the others."""
    needed = ("student", *columns)
    sheet = read_sheet(
        path,
        lambda rows: set(needed) <= {cell.strip().lower() for cell in rows[0]},
        "a CSV file with the columns " + " and ".join(f"`{name}`" for name in needed),
    )
    header = [name.lower() for name in sheet.headings()]
    if twice := [name for name in needed if header.count(name) > 1]:
        raise InputError(f"{path} has two columns `{twice[0]}`. Rename one.")
    rows, unknown = [], []
    for at, row in sheet.body().items():
        cells, where = dict(zip(header, row, strict=False)), f"{path}, row {at + 1}"
        if not any(cells[name] for name in needed):
            continue
        if not (who := cells["student"]):
            raise InputError(f"{where} names no student.")
        if any(row[len(header) :]):
            raise InputError(f"{where} has more cells than the header. Put a name in quotes.")
        if student := directory.find(who, where):
            rows.append(Row(student, cells, where))
        elif who != who.encode(errors="replace").decode():
            raise InputError(f"{where}: {who!a} is not UTF-8. Save the file as CSV UTF-8.")
        else:
            unknown.append(f"{who} (row {at + 1})")
    return rows, [_about_unknown(path, unknown, directory)] if unknown else []


def _about_unknown(path: Path, unknown: Sequence[str], directory: Directory) -> str:
    more = f" and {len(unknown) - MOST_NAMED:,} more" if len(unknown) > MOST_NAMED else ""
    advice = "" if directory.knows_logins else " Logins are known only with --gradebook."
    return (
        f"Listed in {path.name}, but with no submission under that name or id: "
        f"{'; '.join(unknown[:MOST_NAMED])}{more}.{advice}"
    )
