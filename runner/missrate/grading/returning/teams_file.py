"""Reads --teams: a plain list, or the export of a Canvas group set."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from missrate.grading.returning.people import printable
from missrate.grading.returning.student_sheet import check_utf8, some_of
from missrate.host.csv_file import read_sheet
from missrate.model.errors import InputError

_TEAM_HEADINGS = ("team", "team name", "group name", "groupname", "group")
_ID = "canvas user id"
# The surest first. Canvas's `user_id` is the school's, and could pass for somebody's Canvas id.
_KEY_HEADINGS = (_ID, "login id", "login", "username", "email address", "email", "id")
_NAME_HEADINGS = ("student", "member", "name", "full name")
_NUMBERED = re.compile(r"(student|member|partner) ?\d+|partner")


@dataclass(frozen=True)
class Listed:
    """One member of a team."""

    team: str
    keys: tuple[str, ...]
    """All that the row calls them, the surest first."""
    where: str
    id: str = ""

    @property
    def name(self) -> str:
        return self.keys[-1]


def _plain(row: Sequence[str]) -> list[str]:
    return [cell.strip().lower().replace("_", " ") for cell in row]


def _is_header(row: Sequence[str]) -> bool:
    names = set(_plain(row))
    has_members = names & {*_KEY_HEADINGS, *_NAME_HEADINGS} or any(map(_NUMBERED.fullmatch, names))
    return bool(has_members and names & {*_TEAM_HEADINGS})


def read_teams(path: Path) -> tuple[list[Listed], list[str]]:
    """The teams' members, and notes. The file has a row for each member, or else a row for each
    team, with columns `student 1`, `student 2` and so on."""
    expected = "a CSV file with the columns `student` and `team`, or Canvas's export of its groups"
    sheet = read_sheet(path, lambda rows: _is_header(rows[0]), expected)
    header = _plain(sheet.headings())
    team_heading = next(name for name in _TEAM_HEADINGS if name in header)
    numbered = [name for name in header if _NUMBERED.fullmatch(name)]
    if twice := [n for n in (team_heading, *_NAME_HEADINGS, *numbered) if header.count(n) > 1]:
        raise InputError(f"{path} has two columns `{twice[0]}`. Rename one.")
    listed = []
    # A title has one cell.
    unused = [at + 1 for at, row in sheet.above_header().items() if sum(map(bool, row)) > 1]
    for at, row in sheet.body().items():
        cells, where = dict(zip(header, row, strict=False)), f"{path}, row {at + 1}"
        if any(row[len(header) :]):
            raise InputError(f"{where} has more cells than the header. Put a name in quotes.")
        if _plain(row) == header:
            continue
        team = cells[team_heading]
        check_utf8(team, where)
        keys = tuple(filter(None, map(cells.get, (*_KEY_HEADINGS, *_NAME_HEADINGS))))
        partners = [cells[name] for name in numbered if cells[name]]
        if any("\n" in name for name in (team, *keys, *partners)):
            raise InputError(f"{where}: a name runs over several lines. Close its quote.")
        if not (team and (keys or partners)):
            unused.append(at + 1)
            continue
        # Beside `student 1`, a column such as `id` or `name` may be the team's.
        if keys and (not numbered or cells.get("student") or cells.get("member")):
            listed.append(Listed(team, keys, where, cells.get(_ID, "").removesuffix(".0")))
        listed += [Listed(team, (name,), where) for name in partners]
    if not listed:
        raise InputError(f"{path} puts nobody in a team.")
    note = (
        f"These rows of {printable(path.name)} put nobody in a team, since they lack a name or "
        f"stand above the header: {some_of([*map(str, unused)])}."
    )
    return listed, [note] if unused else []
