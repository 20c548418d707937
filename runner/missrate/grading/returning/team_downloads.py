"""Finds the teams of a download in which each member has a copy of the team's files."""

from collections.abc import Sequence

from missrate.grading.collecting.roster import Student
from missrate.grading.returning.people import Match, Person, team_key


def in_download(
    entries: Sequence[tuple[Student, Match]], people: Sequence[Person]
) -> dict[int, str]:
    """The team's name, by the place in the roster of each such copy."""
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
    by_upload: dict[str, list[int]] = {}
    for at, student in enumerate(students):
        if student.named and student.named[0].upload:
            by_upload.setdefault(student.named[0].upload, []).append(at)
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
    by_prefix: dict[str, list[Student]] = {}
    for student, some in zip(students, prefixes, strict=True):
        for prefix in some:
            by_prefix.setdefault(prefix, []).append(student)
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
