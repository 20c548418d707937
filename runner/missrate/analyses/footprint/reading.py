"""Reads the simulator's `footprint`."""

from missrate.tools.tracer.findings import Findings


def footprint(findings: Findings) -> list[tuple[int, int, int, int]]:
    """A row holds a region, its bytes touched, its bytes written, and its lowest such address."""
    return findings.answers("footprint", dict[str, list[tuple[int, int, int, int]]])[0]["regions"]
