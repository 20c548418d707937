"""Reads the simulator's `executed`."""

from missrate.tools.tracer.findings import Findings


def executed(findings: Findings) -> list[tuple[int, int, int]]:
    """A row holds an instruction's address as linked, and its runs counted and uncounted."""
    return findings.answers("executed", dict[str, list[tuple[int, int, int]]])[0]["instructions"]
