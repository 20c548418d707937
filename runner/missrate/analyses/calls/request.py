"""Asks for the call graph."""

from missrate.analyses.base import Analysis
from missrate.analyses.calls.reading import call_graph
from missrate.experiment.subjects import Subject
from missrate.model.machine import Machine
from missrate.model.result import Measurement
from missrate.tools.tracer.findings import Findings
from missrate.tools.tracer.notices import Notices


class Calls(Analysis):
    name = "calls"
    needs_names = True

    def tool_flags(self) -> list[str]:
        return ["--calls=yes"]

    def add_to(
        self, measurement: Measurement, findings: Findings, subject: Subject, notices: Notices
    ) -> None:
        measurement.calls = call_graph(findings, findings.plan.machine.has_caches)


def wanted(subject: Subject, machine: Machine) -> list[Analysis]:
    return [Calls()]
