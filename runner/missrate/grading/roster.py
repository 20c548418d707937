"""Finds out whose each file is, from a folder's layout or a course platform's file names."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from itertools import takewhile
from pathlib import Path

from missrate.grading import archives
from missrate.grading.archives import ARCHIVE, Member
from missrate.grading.assignment import FILE_NAME
from missrate.grading.assignment_file import is_source
from missrate.model.errors import InputError

MOST_STUDENTS = 20_000

_PLATFORMS = {
    "Moodle": r"(?P<name>.+?)_(?P<id>\d+)_assignsubmission_[a-z]+_?(?P<file>.*)",
    "Blackboard": r"(?P<name>.+_.+?)_attempt_(?P<time>\d{4}(?:-\d\d){5})(?:_(?P<file>.+)|\.txt)",
    "anonymous Canvas": r"(?P<late>LATE_)?(?P<name>anon_(?P<id>[^_]+))_\d+_(?P<file>.+)",
    "Canvas": r"(?P<name>[^_]*)(?P<late>_(?i:LATE))?_(?P<id>\d+)_"
    r"(?:\d+_(?P<file>.+)|(?:text|link)\.html)",
}
_BLACKBOARD_TIME = "%Y-%m-%d-%H-%M-%S"


@dataclass
class Student:
    name: str
    id: str = ""
    platform: str = ""
    members: list[Member] = field(default_factory=list)
    marked_late: bool = False
    submitted: datetime | None = None
    remarks: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Roster:
    students: list[Student]
    is_class: bool


@contextmanager
def open_roster(paths: Sequence[Path], wanted: Sequence[str]) -> Iterator[Roster]:
    """Several files are one submission."""
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        if len(paths) > 1 and not path.is_file():
            raise InputError(f"{path} is a folder. Name one folder, or one submission's files.")
    first = paths[0]
    name = ARCHIVE.sub("", first.resolve().name)
    if first.is_dir():
        yield _roster(list(archives.list_folder(first)), name, wanted)
    elif len(paths) == 1 and first.suffix.lower() == ".zip":
        with first.open("rb") as file:
            try:
                members = list(archives.list_zip(file))
            except archives.DAMAGE as error:
                raise InputError(f"{first} is damaged or is no zip. Download it again.") from error
            yield _roster(members, name, wanted)
    else:
        yield Roster([Student(name, members=[*map(archives.list_file, paths)])], False)


@contextmanager
def open_as_one(paths: Sequence[Path], wanted: Sequence[str]) -> Iterator[Roster]:
    """Whatever the layout, it is one student's."""
    if len(paths) == 1 and paths[0].is_dir():
        members = list(archives.list_folder(paths[0]))
        yield Roster([Student(paths[0].resolve().name, members=members)], False)
    elif missing := [path for path in paths if not path.is_file()]:
        raise InputError(f"{missing[0]} is not a file.")
    else:
        yield Roster([Student(paths[0].name, members=[*map(archives.list_file, paths)])], False)


def _roster(members: list[Member], name: str, wanted: Sequence[str]) -> Roster:
    if not members:
        raise InputError(f"{name} holds no submissions.")
    members = _without_wrapping(members)
    on_top = {each.path.lower() for each in members if len(each.parts) == 1}
    nested = {each.parts[0] for each in members if len(each.parts) > 1 and _is_work(each)}
    if FILE_NAME in on_top and wanted[0].lower() in on_top:
        nested = set()
    if wanted[0].lower() in on_top and not nested and not any(map(_on_platform, members)):
        return Roster([Student(name, members=members)], False)

    students: dict[tuple[str, str], Student] = {}
    for member in members:
        found = _on_platform(member) or _by_layout(member)
        student = students.setdefault((found.platform, found.id or found.name), found)
        if student is not found:
            _merge(student, found)
    if len(students) > MOST_STUDENTS:
        raise InputError(
            f"{name} has {len(students):,} submissions; the limit is {MOST_STUDENTS:,}."
        )
    return Roster(_with_distinct_names(list(students.values())), True)


def _is_work(member: Member) -> bool:
    return is_source(member.path) or bool(ARCHIVE.search(member.path))


def _without_wrapping(members: list[Member]) -> list[Member]:
    """Drops folders that hold the whole class, but not the folder of a class of one."""
    inner = members
    while len({each.parts[0] for each in inner}) == 1 and not _on_platform(inner[0]):
        inner = [each.below(1) for each in inner if len(each.parts) > 1]
        with_work = {
            each.parts[0] for each in inner if _is_work(each) and not is_source(each.parts[0])
        }
        if len(with_work) > 1 or any(map(_on_platform, inner)):
            return inner
    return members


def _on_platform(member: Member) -> Student | None:
    for platform, pattern in _PLATFORMS.items():
        if match := re.fullmatch(pattern, member.parts[0]):
            part = match.groupdict()
            parts = (part["file"], *member.parts[1:]) if part["file"] else member.parts[1:]
            try:
                time = datetime.strptime(part["time"], _BLACKBOARD_TIME) if "time" in part else None
            except ValueError:
                continue
            return Student(
                name=part["name"] or part["id"],
                id=part.get("id") or "",
                platform=platform,
                members=[replace(member, parts=parts)] if parts else [],
                marked_late=bool(part.get("late")),
                submitted=time,
            )
    return None


def _by_layout(member: Member) -> Student:
    if len(member.parts) > 1 or member.is_folder:
        return Student(member.parts[0], members=[member.below(1)] if member.parts[1:] else [])
    stem = ARCHIVE.sub("", member.path)
    return Student(stem if stem != member.path else Path(stem).stem, members=[member])


def _merge(student: Student, more: Student) -> None:
    student.marked_late |= more.marked_late
    if student.submitted == more.submitted:
        student.members += more.members
        return
    student.remarks = ["Of several attempts, the last was graded."]
    if student.submitted and more.submitted and more.submitted > student.submitted:
        student.members, student.submitted = more.members, more.submitted


def _with_distinct_names(students: list[Student]) -> list[Student]:
    # Blackboard starts each name with the assignment's title, and both may hold underscores.
    titled = [student for student in students if student.platform == "Blackboard"]
    words = zip(*(student.name.split("_")[:-1] for student in titled), strict=False)
    shared = len(list(takewhile(lambda same: len(set(same)) == 1, words)))
    for student in titled:
        student.name = student.name.split("_", shared)[-1]
    for student in students:
        student.name = student.name.encode(errors="replace").decode()
    uses = Counter(student.name for student in students)
    for student in students:
        if uses[student.name] > 1 and student.id:
            student.name += f" ({student.id})"
    return sorted(students, key=lambda student: (student.name.casefold(), student.name))
