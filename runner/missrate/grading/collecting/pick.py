"""Chooses, among all that a student handed in, the files that the assignment asks for."""

import re
from collections.abc import Mapping, Sequence
from functools import partial
from pathlib import PurePath

from missrate.grading.assignment import Assignment
from missrate.grading.collecting import archives, by_pattern
from missrate.grading.collecting.archives import Member, refusal
from missrate.grading.collecting.by_pattern import listed
from missrate.grading.collecting.roster import Student
from missrate.grading.setting.file_names import (
    HEADER_SUFFIXES,
    could_end_with,
    folder_of,
    is_code,
    is_pattern,
    is_product,
    last_name,
)
from missrate.grading.setting.keys import PLAIN_NAME, Files
from missrate.grading.setting.task import Task
from missrate.host.files import without_mark
from missrate.model.errors import TargetError
from missrate.model.units import format_bytes

LARGEST_SOURCE = 1 << 20
LARGEST_TOTAL = 16 << 20
MOST_FILES = 200
MOST_HEADERS = 50
# Canvas numbers a file that is uploaded again. A browser does too, but in its own way.
_UPLOADED_AGAIN = re.compile(r"-(\d{1,3})(?=\.[^.]+$)|(?<=akefile)-(\d{1,3})$")
_AS_TEXT = r"((?<=\.[cs])|(?<=\.cc)|(?<=\.asm|\.cpp)|(?<=akefile))\.txt$"
_BEFORE_SUFFIX = r"(?=\.[^.]+(\.txt)?$)"
_DECORATION = re.compile(
    rf"(-\d{{1,3}}| ?\(\d{{1,3}}\))+{_BEFORE_SUFFIX}|(?<=akefile)[- ]\(?\d{{1,3}}\)?$|{_AS_TEXT}"
)
_BY_BROWSER = re.compile(rf"( ?\(\d{{1,3}}\))+{_BEFORE_SUFFIX}|{_AS_TEXT}")


def pick(student: Student, assignment: Assignment) -> tuple[Files, list[str]]:
    """The files under their expected names, and remarks on any choice that was made."""
    members, task = student.members, assignment.task
    remarks: list[str] = []
    is_canvas = student.platform.endswith("Canvas")
    if is_canvas:
        members, remarks = _last_uploads(members)
    members = archives.unpacked(members)
    chosen: Files = {}
    origins: dict[str, Member] = {}
    for name in (name for name in task.wanted if not is_pattern(name)):
        origins[name], chosen[name] = _one_file(name, members, assignment)
        if _plain(origins[name]) != last_name(name).lower():
            remarks.append(f"{origins[name].path} was taken as {name}.")
    if task.optional or any(map(is_pattern, task.wanted)):
        # Canvas's numbers go. Elsewhere, part-1.c and part-2.c are two files.
        undecorated = partial((_DECORATION if is_canvas else _BY_BROWSER).sub, "")
        fitting = by_pattern.find(members, origins, assignment, undecorated)
        taken, left_out = _of_use(fitting, task)
        chosen |= taken
        origins |= {name: fitting[name] for name in taken}
        remarks += left_out
    return _headers(members, origins) | chosen, remarks


def _headers(members: Sequence[Member], origins: Mapping[str, Member]) -> Files:
    """Those that lie beside the files which were taken."""
    folders = {member.parts[:-1]: folder_of(name) for name, member in origins.items()}
    taken = {member.parts for name, member in origins.items() if name.endswith(HEADER_SUFFIXES)}
    headers = [
        ("/".join((*folders[member.parts[:-1]], name)), member)
        for member in members
        if member.parts[:-1] in folders
        and member.parts not in taken
        and (name := _DECORATION.sub("", member.parts[-1])).endswith(HEADER_SUFFIXES)
        and PLAIN_NAME.fullmatch(name)
    ]
    return {name: _content(member) for name, member in headers[:MOST_HEADERS]}


def _of_use(fitting: Mapping[str, Member], task: Task) -> tuple[Files, list[str]]:
    """A pattern also fits reports, traces and the products of the student's last build."""
    taken: Files = {}
    left_out: list[Member] = []
    size = 0
    for name, member in fitting.items():
        is_needed = is_code(name) or name in task.optional
        if not (is_needed or task.make):
            continue
        content = _content(member) if is_needed or member.size <= LARGEST_SOURCE else None
        if content is None or (not is_needed and is_product(name, content)):
            left_out.append(member)
            continue
        taken[name], size = content, size + len(content)
        if len(taken) > MOST_FILES or size > LARGEST_TOTAL:
            raise refusal(
                f"There are over {MOST_FILES} files or {format_bytes(LARGEST_TOTAL)} to build, "
                "which is the limit."
            )
    remark = f"Left out, as built before or over {format_bytes(LARGEST_SOURCE)}: "
    return taken, [f"{remark}{listed(left_out)}."] if left_out else []


def _last_uploads(members: Sequence[Member]) -> tuple[list[Member], list[str]]:
    def number(member: Member) -> int:
        return int(match[1] or match[2]) if (match := _UPLOADED_AGAIN.search(member.path)) else 0

    last: dict[str, list[Member]] = {}
    for member in sorted(members, key=number):
        same = last.setdefault(_UPLOADED_AGAIN.sub("", member.path).lower(), [])
        same[:] = [*(each for each in same if number(each) == number(member)), member]
    kept = [member for same in last.values() for member in same]
    return kept, ["Of several uploads, the last was graded."] if len(kept) < len(members) else []


def _plain(member: Member) -> str:
    return _DECORATION.sub("", member.parts[-1].lower())


def _one_file(name: str, members: Sequence[Member], assignment: Assignment) -> tuple[Member, bytes]:
    task = assignment.task
    candidates = [member for member in members if _plain(member) == last_name(name).lower()]
    candidates = [m for m in candidates if by_pattern.is_within(m, folder_of(name))] or candidates
    suffix = PurePath(name).suffix.lower()
    alike = sum(could_end_with(each, [suffix]) for each in (*task.wanted, *task.optional))
    if not candidates and suffix and alike == 1:
        given = {last_name(each).lower() for each in task.harness}
        candidates = [m for m in members if _plain(m).endswith(suffix) and _plain(m) not in given]
    if not candidates:
        raise by_pattern.missing(name, members)

    distinct: dict[bytes, tuple[Member, bytes]] = {}
    for member in candidates:
        content = _content(member)
        distinct.setdefault(comparable(content), (member, content))
    if len(distinct) > 1:
        distinct.pop(comparable(assignment.starter.get(name, b"")), None)
    if len(distinct) > 1:
        raise TargetError(
            f"Several different files could be {name}: {listed(candidates)}.", "ambiguous"
        )
    return next(iter(distinct.values()))


def comparable(content: bytes) -> bytes:
    return b"\n".join(without_mark(content).strip().splitlines())


def _content(member: Member) -> bytes:
    if member.size > LARGEST_SOURCE:
        raise refusal(f"{member.path} is over the limit of {format_bytes(LARGEST_SOURCE)}.")
    try:
        return member.read()
    except archives.DAMAGE as error:
        raise refusal(f"{member.path} is damaged or needs a password.") from error
