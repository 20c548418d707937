"""Tells copies of a file from different versions of it, between which nobody may guess."""

from collections.abc import Sequence

from missrate.grading.assignment import Assignment
from missrate.grading.collecting import archives
from missrate.grading.collecting.archives import Member
from missrate.grading.faults import refusal
from missrate.host.files import without_mark
from missrate.model.errors import TargetError
from missrate.model.units import first_few, format_bytes

LARGEST_SOURCE = 1 << 20


def one_version(
    name: str, candidates: Sequence[Member], assignment: Assignment, keeps_first: bool = False
) -> list[Member]:
    """The candidates must all hold the same text, though an untouched starter file is ignored.

    Returns them, the least deep first. With `keeps_first`, the first must not be the ignored one.
    """
    versions: dict[bytes, list[Member]] = {}
    for member in candidates:
        versions.setdefault(comparable(content_of(member)), []).append(member)
    if len(versions) > 1:
        versions.pop(comparable(assignment.starter.get(name, b"")), None)
    copies = next(iter(versions.values()))
    if len(versions) > 1 or (keeps_first and copies[0] is not candidates[0]):
        raise ambiguity(name, candidates)
    return sorted(copies, key=lambda member: len(member.parts))


def comparable(content: bytes) -> bytes:
    return b"\n".join(without_mark(content).strip().splitlines())


def content_of(member: Member) -> bytes:
    if member.size > LARGEST_SOURCE:
        raise refusal(f"{member.path} is over the limit of {format_bytes(LARGEST_SOURCE)}.")
    try:
        return member.read()
    except archives.DAMAGE as error:
        raise refusal(f"{member.path} is damaged or needs a password.") from error


def listed(members: Sequence[Member]) -> str:
    return first_few([member.path for member in members], 6)


def ambiguity(name: str, candidates: Sequence[Member]) -> TargetError:
    reason = f"Several different files could be {name}: {listed(candidates)}."
    return TargetError(reason, "ambiguous")
