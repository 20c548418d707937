"""Finds out whose each file is, from a folder's layout or a course platform's file names."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from itertools import takewhile
from pathlib import Path

from missrate.grading.assignment import FILE_NAME
from missrate.grading.collecting import archives, platform_names
from missrate.grading.collecting.archives import ARCHIVE, Member, listed
from missrate.grading.collecting.platform_names import Named
from missrate.grading.setting.file_names import folder_of, is_pattern, is_source, matches
from missrate.host import resources
from missrate.model.errors import InputError, TargetError

MOST_STUDENTS = 20_000


@dataclass
class Student:
    """Whoever handed in one submission, which may be a team."""

    name: str
    id: str = ""
    platform: str = ""
    members: list[Member] = field(default_factory=list)
    marked_late: bool = False
    submitted: datetime | None = None
    due: datetime | None = None
    """A deadline that counts in place of the assignment's."""
    remarks: list[str] = field(default_factory=list)
    known_as: dict[str, str] = field(default_factory=dict)
    """The student's "name", "id" and "login", where known. Their own data is drawn from one."""
    named: list[Named] = field(default_factory=list)
    """How the platform named one file of each author's, which is how feedback finds them."""
    returned_as: list[str] = field(default_factory=list)
    team: dict[str, str] = field(default_factory=dict)
    """Each member's id, by their name."""
    is_pieced: bool = False
    """Whether a team's members handed in different files."""
    flags: list[str] = field(default_factory=list)

    @cached_property
    def digest(self) -> str:
        """Covers the contents of all files, but not their names. Empty if one cannot be read."""
        try:
            contents = (member.read() for member in archives.unpacked(self.members))
            digests = sorted({resources.digest([content]) for content in contents})
        except (TargetError, *archives.DAMAGE):
            return ""
        return resources.digest(digests) if digests else ""


@dataclass(frozen=True)
class Roster:
    students: list[Student]
    is_class: bool
    notes: tuple[str, ...] = ()
    """They say how a layout was read, where it could be read in two ways."""


@contextmanager
def open_roster(
    paths: Sequence[Path],
    wanted: Sequence[str],
    known_ids: Collection[str] = (),
    out: Path | None = None,
    student: str = "",
) -> Iterator[Roster]:
    """Several files, or a named `student`, mean one submission. The
    report's folder, `out`, is left out."""
    for path in paths:
        if not path.exists():
            raise InputError(f"{path} does not exist.")
        if len(paths) > 1 and not path.is_file():
            raise InputError(f"{path} is a folder. Name one folder, or one submission's files.")
    first = paths[0]
    name = ARCHIVE.sub("", first.resolve().name)
    if first.is_dir():
        members, notes = _listed_without(first, out)
        roster = _roster(members, name, wanted, known_ids, student)
        yield replace(roster, notes=(*notes, *roster.notes))
    elif len(paths) == 1 and first.suffix.lower() == ".zip":
        with first.open("rb") as file:
            try:
                members = list(archives.list_zip(file))
            except archives.DAMAGE as error:
                raise InputError(f"{first} is damaged or is no zip. Download it again.") from error
            yield _roster(members, name, wanted, known_ids, student)
    else:
        yield Roster([Student(name, members=[*map(archives.list_file, paths)])], False)


def as_one(paths: Sequence[Path]) -> Roster:
    """Whatever the layout, it is one student's."""
    if len(paths) == 1 and paths[0].is_dir():
        members = list(archives.list_folder(paths[0]))
        return Roster([Student(paths[0].resolve().name, members=members)], False)
    if missing := [path for path in paths if not path.is_file()]:
        raise InputError(f"{missing[0]} is not a file.")
    return Roster([Student(paths[0].name, members=[*map(archives.list_file, paths)])], False)


def _listed_without(top: Path, out: Path | None) -> tuple[list[Member], list[str]]:
    """The files in `top`, except those of the report's folder, and a note if any is code."""
    members = list(archives.list_folder(top))
    if not (out and out.resolve().is_relative_to(top.resolve())):
        return members, []
    ours = out.resolve().relative_to(top.resolve()).parts
    code = [m for m in members if m.parts[: len(ours)] == ours and is_source(m.path)]
    notes = [f"NOT graded, since {out} is the report's folder: {listed(code)}."] if code else []
    # This also drops the folders above it, which their other files bring back.
    return [m for m in members if m.parts[: len(ours)] != ours[: len(m.parts)]], notes


def _roster(
    members: list[Member], name: str, wanted: Sequence[str], known_ids: Collection[str], author: str
) -> Roster:
    if not members:
        raise InputError(f"{name} holds no submissions.")
    members = _without_wrapping(members)
    if any(_on_platform(member) and _is_work(member) for member in members):
        return Roster(_students(members, name, known_ids), True)
    one = [Student(name, members=members)]
    folders = {member.parts[0] for member in members if len(member.parts) > 1 and _is_work(member)}
    # A class that has a folder for the author stays one, and is then refused.
    if author and not (author in folders and len(folders) > 1):
        return Roster(one, False)
    key = next((file for file in wanted if not is_pattern(file)), wanted[0])
    on_top = [member for member in members if matches(key.removeprefix("**/"), member.path)]
    if not on_top:
        return Roster(_students(members, name, known_ids), True)
    if _is_one_submission(members, key, folders):
        doubt = (
            f"{name} was taken as one submission, since it holds {on_top[0].path}. If it is a "
            "class, move that file out of it."
        )
        is_plain = len(folders) < 2 or any(member.path == FILE_NAME for member in members)
        return Roster(one, False, () if is_plain else (doubt,))
    doubt = f"{name} was taken as a class. If it is one student's work, say whose with --student."
    return Roster(_students(members, name, known_ids), True, (doubt,))


def _is_one_submission(members: Sequence[Member], key: str, folders: Collection[str]) -> bool:
    """`key` is the file that each submission must have, and one lies at the top.

    A Makefile beside src/ is one student's. Beside ann/Makefile and bob/Makefile, it is a stray.
    """
    loose = {member.path.lower() for member in members if len(member.parts) == 1}
    if is_pattern(key) and not folder_of(key.removeprefix("**/")):
        # Any name will do, so main.c and util.c look just like ann.c and bob.c.
        return FILE_NAME in loose
    holders = {
        member.parts[0]
        for member in members
        if ARCHIVE.search(member.path) or matches(f"*/**/{key}", member.path)
    }
    return FILE_NAME in loose or len(holders) < 2 or not folders


def _students(members: Sequence[Member], name: str, known_ids: Collection[str]) -> list[Student]:
    names = platform_names.read_all({member.parts[0] for member in members}, known_ids)
    students: dict[tuple[str, str, str], Student] = {}
    for member in members:
        named = names.get(member.parts[0])
        found = _by_name(member, named) if named else _by_layout(member)
        student = students.setdefault((found.platform, found.id, found.name), found)
        if student is not found:
            _merge(student, found)
    if len(students) > MOST_STUDENTS:
        raise InputError(
            f"{name} has {len(students):,} submissions; the limit is {MOST_STUDENTS:,}."
        )
    return _with_distinct_names(list(students.values()))


def _is_work(member: Member) -> bool:
    return is_source(member.path) or bool(ARCHIVE.search(member.path))


def _without_wrapping(members: list[Member]) -> list[Member]:
    """Drops folders that hold the whole class, but not the folder of a class of one."""
    inner = members
    while len({member.parts[0] for member in inner}) == 1 and not _on_platform(inner[0]):
        inner = [member.below(1) for member in inner if len(member.parts) > 1]
        tops = {member.parts[0] for member in inner if _is_work(member)}
        with_work = [top for top in tops if not is_source(top)]
        if len(with_work) > 1 or any(map(_on_platform, inner)):
            return inner
    return members


def _on_platform(member: Member) -> bool:
    return bool(platform_names.readings(member.parts[0]))


def _by_name(member: Member, named: Named) -> Student:
    parts = (named.file, *member.parts[1:]) if named.file else member.parts[1:]
    return Student(
        name=named.name or named.id,
        id=named.id,
        platform=named.platform,
        members=[replace(member, parts=parts)] if parts else [],
        marked_late=named.late,
        submitted=named.time,
        named=[named],
    )


def _by_layout(member: Member) -> Student:
    if len(member.parts) > 1 or member.is_folder:
        return Student(member.parts[0], members=[member.below(1)] if member.parts[1:] else [])
    stem = ARCHIVE.sub("", member.path)
    return Student(stem if stem != member.path else Path(stem).stem, members=[member])


def _merge(student: Student, more: Student) -> None:
    student.marked_late |= more.marked_late
    # Canvas gives feedback the name of the file that it answers, and source opens as text.
    both = student.named + more.named
    both.sort(key=lambda named: (not is_source(named.file), not named.upload))
    student.named = both[:1]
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
