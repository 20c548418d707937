"""Asks how the data uses its lines. The answer is added to the causes' Explanation."""

from missrate.analyses.base import Analysis
from missrate.analyses.usage.reading import usage_by_data
from missrate.experiment.subjects import Subject
from missrate.model.machine import Machine
from missrate.model.result import Measurement
from missrate.tools.tracer.findings import Findings
from missrate.tools.tracer.notices import Notices


class Usage(Analysis):
    name = "usage"

    def add_to(
        self, measurement: Measurement, findings: Findings, subject: Subject, notices: Notices
    ) -> None:
        if not measurement.explanation:
            return
        usage = measurement.explanation.usage = usage_by_data(findings)
        if subject.is_own_program:
            from missrate.analyses.usage.heap_types import add_heap_types

            add_heap_types(usage, findings, notices.blocks, subject.variant.build().executable)


def wanted(subject: Subject, machine: Machine) -> list[Analysis]:
    return [] if subject.trace else [Usage()]
