"""Reads the simulator's `footprint`."""

from missrate.model.record import Record
from missrate.tools.tracer.findings import Findings


class Touched(Record):
    regions: list[tuple[int, int, int, int]]


def footprint(findings: Findings) -> list[tuple[int, int, int, int]]:
    """A row holds a region, its bytes touched, its bytes written, and its lowest such address."""
    return findings.answers("footprint", Touched)[0].regions
