"""Chooses, among all that a student handed in, the files that the assignment asks for."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from missrate.grading.assignment import Assignment
from missrate.grading.collecting import archives
from missrate.grading.collecting.archives import Member, refusal
from missrate.grading.collecting.roster import Student
from missrate.grading.setting.build_keys import HEADER_SUFFIXES
from missrate.grading.setting.keys import PLAIN_NAME, Files
from missrate.host.files import without_mark
from missrate.model.errors import TargetError
from missrate.model.units import format_bytes

LARGEST_SOURCE = 1 << 20
MOST_HEADERS = 50
# Canvas numbers a file that is uploaded again. A browser does too, but in its own way.
_UPLOADED_AGAIN = re.compile(r"-(\d{1,3})(?=\.[^.]+$)")
_DECORATION = re.compile(
    r"(-\d{1,3}| ?\(\d{1,3}\))+(?=\.[^.]+(\.txt)?$)|(?<=\.c)\.txt$|(?<=\.asm)\.txt$"
)


def pick(student: Student, assignment: Assignment) -> tuple[Files, list[str]]:
    """The files under their expected names, and remarks on any choice that was made."""
    members = student.members
    remarks: list[str] = []
    if student.platform.endswith("Canvas"):
        members, remarks = _last_uploads(members)
    members = archives.unpacked(members)
    chosen: Files = {}
    beside: set[tuple[str, ...]] = set()
    for name in assignment.task.wanted:
        member, chosen[name] = _one_file(name, members, assignment)
        beside.add(member.parts[:-1])
        if _plain(member) != name.lower():
            remarks.append(f"{member.path} was taken as {name}.")
    headers = [
        (name, member)
        for member in members
        if member.parts[:-1] in beside
        and (name := _DECORATION.sub("", member.parts[-1])).endswith(HEADER_SUFFIXES)
        and PLAIN_NAME.fullmatch(name)
    ]
    extra = {name: _content(member) for name, member in headers[:MOST_HEADERS]}
    return extra | chosen, remarks


def _last_uploads(members: Sequence[Member]) -> tuple[list[Member], list[str]]:
    def number(member: Member) -> int:
        return int(match[1]) if (match := _UPLOADED_AGAIN.search(member.path)) else 0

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
    candidates = [member for member in members if _plain(member) == name.lower()]
    suffix = PurePath(name).suffix.lower()
    if not candidates and sum(each.lower().endswith(suffix) for each in task.wanted) == 1:
        given = {each.lower() for each in task.harness}
        candidates = [m for m in members if _plain(m).endswith(suffix) and _plain(m) not in given]
    if not candidates:
        found = _listed(members) or "no file"
        unopened = " Ask for a zip." if re.search(r"(?i)\.(rar|7z)\b", found) else ""
        raise TargetError(f"There is no {name}. Handed in: {found}.{unopened}", "missing")

    distinct: dict[bytes, tuple[Member, bytes]] = {}
    for member in candidates:
        content = _content(member)
        distinct.setdefault(comparable(content), (member, content))
    if len(distinct) > 1:
        distinct.pop(comparable(assignment.starter.get(name, b"")), None)
    if len(distinct) > 1:
        raise TargetError(
            f"Several different files could be {name}: {_listed(candidates)}.", "ambiguous"
        )
    return next(iter(distinct.values()))


def comparable(content: bytes) -> bytes:
    return b"\n".join(without_mark(content).strip().splitlines())


def _listed(members: Sequence[Member]) -> str:
    return ", ".join(member.path for member in members[:6]) + (", ..." if len(members) > 6 else "")


def _content(member: Member) -> bytes:
    if member.size > LARGEST_SOURCE:
        raise refusal(f"{member.path} is over the limit of {format_bytes(LARGEST_SOURCE)}.")
    try:
        return member.read()
    except archives.DAMAGE as error:
        raise refusal(f"{member.path} is damaged or needs a password.") from error
