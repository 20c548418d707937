"""Asks for the call graph."""

from missrate.analyses.base import Analysis, Traced
from missrate.analyses.calls.reading import call_graph
from missrate.experiment.subjects import Subject
from missrate.model.machine import Machine


class Calls(Analysis):
    name = "calls"
    needs_names = True
    tool_flags = ("--calls=yes",)

    def add_to(self, run: Traced, subject: Subject) -> None:
        run.measurement.calls = call_graph(run.findings)


def wanted(subject: Subject, machine: Machine) -> list[Analysis]:
    return [Calls()]
