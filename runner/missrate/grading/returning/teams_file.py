"""Reads --teams: a plain list, or the export of a Canvas group set."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from missrate.grading.returning.student_sheet import check_utf8
from missrate.host.csv_file import read_sheet
from missrate.model.errors import InputError

_TEAM_HEADINGS = ("team", "team name", "group name", "groupname", "group")
_ID = "canvas user id"
# The surest first. Canvas's `user_id` is the school's, and could pass for somebody's Canvas id.
_KEY_HEADINGS = (_ID, "login id", "login", "username", "email address", "email", "id")
_NAME_HEADINGS = ("student", "member", "name", "full name")
_NUMBERED = re.compile(r"(student|member|partner) ?\d+")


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


def read_teams(path: Path) -> list[Listed]:
    """A row for each member, or one for each team with `student 1`, `student 2` and so on."""
    expected = "a CSV file with the columns `student` and `team`, or Canvas's export of its groups"
    sheet = read_sheet(path, lambda rows: _is_header(rows[0]), expected)
    header = _plain(sheet.headings())
    team_heading = next(name for name in _TEAM_HEADINGS if name in header)
    numbered = [name for name in header if _NUMBERED.fullmatch(name)]
    if twice := [n for n in (team_heading, *_NAME_HEADINGS, *numbered) if header.count(n) > 1]:
        raise InputError(f"{path} has two columns `{twice[0]}`. Rename one.")
    listed = []
    for at, row in sheet.body().items():
        cells, where = dict(zip(header, row, strict=False)), f"{path}, row {at + 1}"
        if any(row[len(header) :]):
            raise InputError(f"{where} has more cells than the header. Put a name in quotes.")
        if not (team := cells[team_heading]) or _plain(row) == header:
            continue
        check_utf8(team, where)
        keys = tuple(filter(None, map(cells.get, (*_KEY_HEADINGS, *_NAME_HEADINGS))))
        if numbered:
            listed += [Listed(team, (cells[name],), where) for name in numbered if cells[name]]
        elif keys:
            listed.append(Listed(team, keys, where, cells.get(_ID, "").removesuffix(".0")))
    if not listed:
        raise InputError(f"{path} puts nobody in a team.")
    return listed
