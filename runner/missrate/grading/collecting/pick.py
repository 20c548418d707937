"""Chooses, among all that a student handed in, the files that the assignment asks for."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from functools import partial
from pathlib import PurePath

from missrate.grading.assignment import Assignment
from missrate.grading.collecting import archives, by_pattern
from missrate.grading.collecting.archives import LARGEST_SOURCE, Member, listed
from missrate.grading.collecting.by_pattern import comparable, one_version
from missrate.grading.collecting.roster import Student
from missrate.grading.faults import refusal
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
from missrate.model.errors import TargetError
from missrate.model.units import format_bytes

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
    origins: dict[str, list[Member]] = {}
    for name in (name for name in task.wanted if not is_pattern(name)):
        origins[name] = _copies_of(name, members, assignment)
        first = origins[name][0]
        chosen[name] = first.source()
        if _plain(first) != last_name(name).lower():
            remarks.append(f"{first.path} was taken as {name}.")
    if task.optional or any(map(is_pattern, task.wanted)):
        # Canvas's numbers go. Elsewhere, part-1.c and part-2.c are two files.
        undecorated = partial((_DECORATION if is_canvas else _BY_BROWSER).sub, "")
        fitting = by_pattern.find(members, origins, assignment, undecorated)
        taken, left_out = _of_use(fitting, task)
        chosen |= taken
        origins |= {name: [fitting[name]] for name in taken}
        remarks += left_out
    headers, left_out = _headers(members, origins, assignment)
    chosen = headers | chosen
    return chosen, [*remarks, *left_out, *_about_unused(members, chosen, assignment)]


def _headers(
    members: Sequence[Member], origins: Mapping[str, Sequence[Member]], assignment: Assignment
) -> tuple[Files, list[str]]:
    """The headers that lie beside a file which was taken, and a remark if there are too many."""
    folders = {copy.parts[:-1]: folder_of(name) for name in origins for copy in origins[name]}
    taken = {copy.parts for copies in origins.values() for copy in copies}
    found: dict[str, list[Member]] = {}
    for member in members:
        last = _DECORATION.sub("", member.parts[-1])
        is_header = last.endswith(HEADER_SUFFIXES) and PLAIN_NAME.fullmatch(last)
        if is_header and member.parts[:-1] in folders and member.parts not in taken:
            found.setdefault("/".join((*folders[member.parts[:-1]], last)), []).append(member)
    # The assignment's own headers take the place of these, so their versions do not matter.
    names = [name for name in found if name not in origins and name not in assignment.task.harness]
    headers = {
        name: one_version(name, found[name], assignment)[0].source()
        for name in names[:MOST_HEADERS]
    }
    beyond = [found[name][0] for name in names[MOST_HEADERS:]]
    remark = f"Left out, as over {MOST_HEADERS} headers: {listed(beyond)}."
    return headers, [remark] if beyond else []


def _about_unused(members: Sequence[Member], chosen: Files, assignment: Assignment) -> list[str]:
    """A remark on a file like old/main.c, which differs from the main.c that was taken."""
    known: dict[str, set[bytes]] = {}
    for name, content in chosen.items():
        if is_code(name):
            versions = known.setdefault(last_name(name).lower(), set())
            versions |= {comparable(content), comparable(assignment.starter.get(name, b""))}
    unused = []
    for member in (member for member in members if _plain(member) in known):
        # One that cannot be read was not needed either.
        with suppress(TargetError):
            if comparable(member.source()) not in known[_plain(member)]:
                unused.append(member)
    return [f"Not used, as it lies apart from the rest: {listed(unused)}."] if unused else []


def _of_use(fitting: Mapping[str, Member], task: Task) -> tuple[Files, list[str]]:
    """A pattern also fits reports, traces and the products of the student's last build."""
    taken: Files = {}
    left_out: list[Member] = []
    size = 0
    for name, member in fitting.items():
        is_needed = is_code(name) or name in task.optional
        if not (is_needed or task.make):
            continue
        content = member.source() if is_needed or member.size <= LARGEST_SOURCE else None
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
        same[:] = [*(upload for upload in same if number(upload) == number(member)), member]
    kept = [member for same in last.values() for member in same]
    return kept, ["Of several uploads, the last was graded."] if len(kept) < len(members) else []


def _plain(member: Member) -> str:
    return _DECORATION.sub("", member.parts[-1].lower())


def _copies_of(name: str, members: Sequence[Member], assignment: Assignment) -> list[Member]:
    task = assignment.task
    candidates = [member for member in members if _plain(member) == last_name(name).lower()]
    candidates = [m for m in candidates if by_pattern.is_within(m, folder_of(name))] or candidates
    suffix = PurePath(name).suffix.lower()
    alike = sum(could_end_with(asked, [suffix]) for asked in (*task.wanted, *task.optional))
    if not candidates and suffix and alike == 1:
        given = {last_name(file).lower() for file in task.harness}
        candidates = [m for m in members if _plain(m).endswith(suffix) and _plain(m) not in given]
    if not candidates:
        raise by_pattern.missing(name, members)
    return one_version(name, candidates, assignment)
