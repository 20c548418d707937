"""Tells copies of a file from different versions of it, between which nobody may guess."""

from collections.abc import Sequence

from missrate.grading.assignment import Assignment
from missrate.grading.collecting.archives import Member, listed
from missrate.host.files import without_mark
from missrate.model.errors import TargetError


def one_version(
    name: str, candidates: Sequence[Member], assignment: Assignment, keeps_first: bool = False
) -> list[Member]:
    """The candidates must all hold the same text, though an untouched starter file is ignored.

    Returns them, the least deep first. With `keeps_first`, the first must not be the ignored one.
    """
    versions: dict[bytes, list[Member]] = {}
    for member in candidates:
        versions.setdefault(comparable(member.source()), []).append(member)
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
