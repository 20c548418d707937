"""Reads the simulator's `executed`."""

from missrate.model.record import Record
from missrate.tools.tracer.findings import Findings


class Times(Record):
    instructions: list[tuple[int, int, int]]


def executed(findings: Findings) -> list[tuple[int, int, int]]:
    """A row holds an instruction's address as linked, and its runs counted and uncounted."""
    return findings.answers("executed", Times)[0].instructions
