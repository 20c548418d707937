"""Finds the files whose names a student chose, however the folders around them were packed, and
tells copies of a file from different versions of it, between which nobody may guess."""

import re
from collections.abc import Callable, Mapping, Sequence
from itertools import takewhile

from missrate.analysis.grouping import grouped
from missrate.grading.assignment import Assignment
from missrate.grading.collecting.archives import ARCHIVE, Member, listed
from missrate.grading.setting.file_names import (
    DEEPEST_FOLDER,
    folder_of,
    is_code,
    is_makefile,
    is_pattern,
    is_plain_path,
    last_name,
    matches,
)
from missrate.host.files import without_mark
from missrate.model.errors import TargetError

Folder = tuple[str, ...]
Named = list[tuple[str, Member]]
"""Files, each under the name that it would be built by."""


def find(
    members: Sequence[Member],
    taken: Mapping[str, Sequence[Member]],
    assignment: Assignment,
    undecorated: Callable[[str], str],
) -> dict[str, Member]:
    """The files that fit a pattern or an optional name. `taken` has those found by name."""
    task = assignment.task
    required = list(filter(is_pattern, task.wanted))
    patterns = [*task.optional, *required]
    given = {name.lower() for name in (*task.harness, *taken)}
    used = {member.parts for copies in taken.values() for member in copies}
    top = _shared_folder([*task.wanted, *task.optional])

    # Any folder of the submission may be the one that the assignment calls `top`.
    by_folder: dict[Folder, Named] = {}
    is_flat = len({member.parts[:-1] for member in members}) == 1
    for member in (member for member in members if member.parts not in used):
        last = undecorated(member.parts[-1])
        for depth in range(len(member.parts))[-DEEPEST_FOLDER:]:
            below = member.parts[depth:-1]
            name = _fitted("/".join((*top, *below, last)), patterns, is_flat and not below)
            if name and name.lower() not in given:
                by_folder.setdefault(member.parts[:depth], []).append((name, member))

    everywhere, anchors = by_folder, _anchors(taken, top)
    if anchors:
        by_folder = {folder: by_folder.get(folder, []) for folder in anchors}
    for pattern in required:
        by_folder = {
            folder: named
            for folder, named in by_folder.items()
            if any(matches(pattern, name) for name in (*dict(named), *taken))
        }
        if not by_folder:
            raise missing(f"file like {pattern}", members)
    if not by_folder:
        return {}
    best = _likeliest(by_folder, top, assignment)
    named = by_folder[best]
    for folder, rival in everywhere.items():
        # With a Makefile of its own, or in an archive of its own, it is a copy of the work.
        is_copy = folder != best and (folder in anchors or _archive(folder) != _archive(best))
        if is_copy or (folder != best and _is_starter(named, assignment)):
            named = _without_copy(named, rival, assignment)
    return _distinct(named)


def _archive(folder: Folder) -> Folder:
    """The innermost archive that holds the folder, if any."""
    ends = [at + 1 for at, part in enumerate(folder) if ARCHIVE.search(part)]
    return folder[: max(ends, default=0)]


def _without_copy(named: Named, copy: Named, assignment: Assignment) -> Named:
    """`main.c` and `Backup.zip/main.c` must agree, and then only the first is built."""
    ours, doubles = dict(named), set()
    for name, member in copy:
        if name in ours and ours[name] is not member:
            if is_code(name) or is_makefile(name):
                one_version(name, [ours[name], member], assignment, keeps_first=True)
            doubles.add(member.parts)
    return [(name, member) for name, member in named if member.parts not in doubles]


def _shared_folder(names: Sequence[str]) -> Folder:
    levels = zip(*map(folder_of, names), strict=False)
    shared = takewhile(lambda same: len(set(same)) == 1 and not is_pattern(same[0]), levels)
    return tuple(same[0] for same in shared)


def _fitted(path: str, patterns: Sequence[str], has_lost_its_folder: bool) -> str:
    """The name to build it by, or nothing."""
    path = re.sub(r"[^\w.+/-]|(?<![^/])[+-]", "_", path)
    for pattern in patterns:
        folder = [part for part in folder_of(pattern) if not is_pattern(part)]
        name = "/".join([*folder, last_name(path)]) if has_lost_its_folder else path
        if matches(pattern, name) and is_plain_path(name):
            return name if is_pattern(pattern) else pattern
    return ""


def _anchors(taken: Mapping[str, Sequence[Member]], top: Folder) -> list[Folder]:
    """Where `top` may be, by the copies of the first file that was asked for by name."""
    for name, copies in taken.items():
        below = folder_of(name)[len(top) :]
        if within := [member for member in copies if is_within(member, below)]:
            return [member.parts[: len(member.parts) - len(below) - 1] for member in within]
    return []


def _is_starter(named: Named, assignment: Assignment) -> bool:
    return all(
        name in assignment.starter
        and member.size == len(assignment.starter[name])
        and member.read() == assignment.starter[name]
        for name, member in named
    )


def _likeliest(by_folder: Mapping[Folder, Named], top: Folder, assignment: Assignment) -> Folder:
    """A folder with the right name, then one that differs from the starter, then the highest."""

    def rank(folder: Folder) -> tuple[bool, bool, int]:
        return not _ends_with(folder, top), _is_starter(by_folder[folder], assignment), len(folder)

    def contents(folder: Folder) -> set[tuple[str, bytes]]:
        return {(name, comparable(member.read())) for name, member in by_folder[folder]}

    ranks = {folder: rank(folder) for folder in by_folder}
    best = min(ranks.values())
    tied = sorted(folder for folder in ranks if ranks[folder] == best)
    if any(contents(folder) != contents(tied[0]) for folder in tied[1:]):
        folders = ", ".join("/".join(folder) for folder in tied[:6])
        raise TargetError(f"Several folders could hold the work: {folders}.", "ambiguous")
    return tied[0]


def _distinct(named: Named) -> dict[str, Member]:
    found: dict[str, Member] = {}
    for name, member in named:
        first = found.setdefault(name, member)
        if first is not member and first.read() != member.read():
            raise ambiguity(name, [first, member])
    return found


def _ends_with(folder: Folder, ending: Folder) -> bool:
    return not ending or [*map(str.lower, folder[-len(ending) :])] == [*map(str.lower, ending)]


def is_within(member: Member, folder: Folder) -> bool:
    return _ends_with(member.parts[:-1], folder)


def missing(what: str, members: Sequence[Member]) -> TargetError:
    found = listed(members) or "no file"
    unopened = " Ask for a zip." if re.search(r"(?i)\.(rar|7z)\b", found) else ""
    return TargetError(f"There is no {what}. Handed in: {found}.{unopened}", "missing")


def one_version(
    name: str, candidates: Sequence[Member], assignment: Assignment, keeps_first: bool = False
) -> list[Member]:
    """The candidates must all hold the same text, though an untouched starter file is ignored.

    Returns them, the least deep first. With `keeps_first`, the first must not be the ignored one.
    """
    versions = grouped((comparable(member.source()), member) for member in candidates)
    if len(versions) > 1:
        versions.pop(comparable(assignment.starter.get(name, b"")), None)
    copies = next(iter(versions.values()))
    if len(versions) > 1 or (keeps_first and copies[0] is not candidates[0]):
        raise ambiguity(name, candidates)
    return sorted(copies, key=lambda member: len(member.parts))


def comparable(content: bytes) -> bytes:
    return b"\n".join(without_mark(content).strip().splitlines())


def ambiguity(name: str, candidates: Sequence[Member]) -> TargetError:
    reason = f"Several different files could be {name}: {listed(candidates)}."
    return TargetError(reason, "ambiguous")
