"""Finds the teams, and makes one submission of all that each handed in."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from missrate.analysis.grouping import grouped
from missrate.grading.collecting.roster import Student
from missrate.grading.returning.identities import KINDS
from missrate.grading.returning.people import (
    NO_ROW,
    Author,
    Match,
    Person,
    aliases,
    folded,
    printable,
    team_key,
)
from missrate.grading.returning.student_sheet import check_utf8, keys_of, some_of
from missrate.grading.returning.teams_file import Listed
from missrate.grading.setting.own_data import plain_id
from missrate.model.errors import InputError

Entry = tuple[Student, Match]


@dataclass
class _Team:
    name: str
    people: list[Person] = field(default_factory=list)
    handed_in: list[int] = field(default_factory=list)
    """Places in the roster."""


def with_teams(
    entries: Sequence[Entry], people: Sequence[Person], listed: Sequence[Listed]
) -> tuple[list[Entry], list[str]]:
    """The class with one entry for each team, and notes. `people` are the gradebook's."""
    shown = _in_download(entries, people)
    names = {_key(row.team) for row in listed}
    authors = [_authors(e, shown.get(at, ""), names) for at, e in enumerate(entries)]
    teams = _as_listed(listed, entries, authors, people)
    taken = {at for team in teams for at in team.handed_in}
    notes = []
    if listed:
        if idle := [team.name for team in teams if not team.handed_in]:
            notes.append(f"Teams with no submission: {some_of(idle)}.")
        if alone := [student.name for at, (student, _) in enumerate(entries) if at not in taken]:
            notes.append(f"Handed in, but in none of the teams listed: {some_of(alone)}.")
    elif shown and not any(person.team for person in people):
        notes.append("The download shows teams, which were graded once each: see Teams.")
    others: dict[str, _Team] = {}
    for at, name in shown.items():
        if at not in taken:
            members = [person for person in people if person.team == name]
            others.setdefault(name, _Team(name, members)).handed_in.append(at)
    teams = [team for team in (*teams, *others.values()) if team.handed_in]
    found = [entry for at, entry in enumerate(entries) if at not in taken and at not in shown]
    labels = {student.name for student, _ in found}
    found += [_as_one(team, entries, authors, labels) for team in teams]
    _name_members(found)
    return sorted(found, key=lambda entry: (entry[0].name.casefold(), entry[0].name)), notes


def _key(team: str) -> str:
    """Canvas keeps only the letters, digits and underscores of a name."""
    return folded(team_key(team)) or team


def _is_named_after_team(entry: Entry, teams: Iterable[str]) -> bool:
    """A student who is called like a team is not that team."""
    match = entry[1]
    is_own_name = any(folded(match.author.name) in person.aliases for person in match.people)
    return _key(match.author.name) in teams and (match.is_team or not is_own_name)


def _authors(entry: Entry, team: str, listed_teams: set[str]) -> list[Person]:
    """The people behind a submission, whether or not a gradebook has them."""
    student, match = entry
    if match.is_team or _is_named_after_team(entry, listed_teams):
        return list(match.people)
    name = match.author.name
    if team and student.platform == "Moodle":
        name = name.removeprefix(f"{team}-")
    keys = aliases([name, match.author.label, student.id])
    if not match.people:
        return [Person(NO_ROW, name, student.id, keys)]
    # A folder's name stays the student's. Canvas's names have lost their spaces.
    person = match.people[0]
    return [
        replace(person, name=person.name if student.id else name, aliases=person.aliases | keys)
    ]


def _as_listed(
    listed: Sequence[Listed],
    entries: Sequence[Entry],
    authors: Sequence[Sequence[Person]],
    people: Sequence[Person],
) -> list[_Team]:
    submission_of = {person: at for at, some in enumerate(authors) for person in some}
    rows = {person.row for person in submission_of}
    everyone = (*submission_of, *(person for person in people if person.row not in rows))
    by_key = grouped((key, person) for person in everyone for key in person.aliases)
    teams: dict[str, _Team] = {}
    team_of: dict[Person | int, _Team] = {}

    def claim(team: _Team, claimed: Person | int, name: str, where: str) -> bool:
        """Whether it is new to the team."""
        other = team_of.get(claimed)
        if other and other is not team:
            raise InputError(printable(f"{where}: {name} is in both {other.name} and {team.name}."))
        team_of[claimed] = team
        return not other

    for member in listed:
        team = teams.setdefault(plain_id(member.team), _Team(member.team))
        person = _person(member, by_key)
        if claim(team, person, person.name, member.where):
            team.people.append(person)
        at = submission_of.get(person)
        if at is not None and claim(team, at, f"the work of {entries[at][0].name}", member.where):
            team.handed_in.append(at)
    by_name = grouped((_key(team.name), team) for team in teams.values())
    for at, entry in enumerate(entries):
        if _is_named_after_team(entry, by_name):
            team, *alike = by_name[_key(entry[1].author.name)]
            if not alike and claim(team, at, f"the work of {entry[0].name}", "--teams"):
                team.handed_in.append(at)
    return list(teams.values())


def _person(listed: Listed, by_key: dict[str, list[Person]]) -> Person:
    """Tries the row's id, login and name, in that order. A namesake with another id is no match."""
    for who in listed.keys:
        for keys in keys_of(who):
            found = {person for key in keys for person in by_key.get(key, ())}
            if listed.id:
                found = {person for person in found if person.id in ("", listed.id)}
            if len(found) == 1:
                return found.pop()
            if found:
                raise InputError(
                    printable(f"{listed.where}: {who!r} could be {len(found)} different people. ")
                    + "Give the id or the login."
                )
    check_utf8(listed.name, listed.where)
    return Person(NO_ROW, listed.name, listed.id, aliases(listed.keys))


def _as_one(
    team: _Team, entries: Sequence[Entry], authors: Sequence[Sequence[Person]], labels: set[str]
) -> Entry:
    """`labels` are the names in use. The team gets one that is free, which is added to them."""
    students = [entries[at][0] for at in sorted(team.handed_in)]
    everyone = [*team.people, *(person for at in team.handed_in for person in authors[at])]
    people = {person if person.row == NO_ROW else person.row: person for person in everyone}
    student = _together(students)
    if len(students) > 1 or _key(student.name) != _key(team.name):
        student = replace(student, name=printable(team.name), id="")
    while student.name in labels:
        student.name += " (team)"
    labels.add(student.name)
    student.known_as = dict.fromkeys(KINDS, team.name)
    author = Author(student.name, student.id, student.platform)
    return student, Match(author, tuple(people.values()), is_team=True)


def _together(students: Sequence[Student]) -> Student:
    """One submission from several. Of identical copies, the earliest counts; others all stay."""

    def arrival(student: Student) -> tuple[bool, str]:
        return student.marked_late, str(student.submitted or "")

    distinct: dict[str, Student] = {}
    for student in sorted(students, key=arrival):
        if student.members:
            distinct.setdefault(student.digest or student.name, student)
    parts = list(distinct.values()) or [students[0]]
    members = parts[0].members
    if len(parts) > 1:
        members = [replace(m, parts=(who.name, *m.parts)) for who in parts for m in who.members]
    named = [name for student in students for name in student.named]
    return replace(parts[-1], members=members, named=named, is_pieced=len(parts) > 1)


def _name_members(entries: Sequence[Entry]) -> None:
    """Each gets a row in grades.csv, so namesakes need their ids."""
    teams = [(student, match.people) for student, match in entries if match.is_team]
    uses = Counter(person.name for _, people in teams for person in people)
    uses.update(student.name for student, match in entries if not match.is_team)
    for student, people in teams:
        student.team = {
            printable(p.name if uses[p.name] == 1 else f"{p.name} ({p.id or student.name})"): p.id
            for p in people
        }
        if people and not student.known_as:
            student.known_as = dict.fromkeys(KINDS, people[0].team)


def _in_download(entries: Sequence[Entry], people: Sequence[Person]) -> dict[int, str]:
    """Where each member has a copy of the team's files: the team's name, by each copy's place."""
    students = [student for student, _ in entries]
    if not people or not all(student.platform == "Moodle" for student in students):
        return _by_upload(students) or _by_prefix(students)
    return {
        at: person.team
        for at, (student, match) in enumerate(entries)
        for person in match.people
        if person.team
        and not match.is_team
        and team_key(student.name).startswith(team_key(person.team) + "-")
    }


def _by_upload(students: Sequence[Student]) -> dict[int, str]:
    """Where Canvas grades a group's members one by one, it lists the same upload for each."""
    uploads = [student.named[0].upload if student.named else "" for student in students]
    by_upload = grouped((upload, at) for at, upload in enumerate(uploads) if upload)
    return {
        at: f"Team of {students[same[0]].name}"
        for same in by_upload.values()
        if len(same) > 1 and _have_same_files([students[at] for at in same])
        for at in same
    }


def _by_prefix(students: Sequence[Student]) -> dict[int, str]:
    """Before 4.1, Moodle names each copy "Team-Full name".

    A hyphen may be part of anyone's name, so the whole download must look like that.
    """
    prefixes = [_prefixes(student.name.removesuffix(f" ({student.id})")) for student in students]
    if not all(prefixes) or any(student.platform != "Moodle" for student in students):
        return {}
    by_prefix = grouped((p, students[at]) for at, some in enumerate(prefixes) for p in some)
    teams = {prefix for prefix, same in by_prefix.items() if _have_same_files(same)}
    found = {at: next((p for p in some if p in teams), "") for at, some in enumerate(prefixes)}
    is_any_shared = len(set(found.values())) < len(found)
    return found if is_any_shared and all(found.values()) else {}


def _prefixes(name: str) -> list[str]:
    """The possible teams in a name: "A-B-Ann Lee" gives "A" and "A-B"."""
    return [name[:at] for at, letter in enumerate(name) if letter == "-" and " " in name[at:]]


def _have_same_files(students: Sequence[Student]) -> bool:
    first = students[0].digest
    return len(students) == 1 or (bool(first) and all(other.digest == first for other in students))
