"""Asks how the data uses its lines. The answer is added to the causes' Explanation."""

from missrate.analyses.base import Analysis, Traced
from missrate.analyses.usage.reading import usage_by_data
from missrate.experiment.subjects import Subject
from missrate.model.machine import Machine


class Usage(Analysis):
    name = "usage"

    def add_to(self, run: Traced, subject: Subject) -> None:
        if not run.measurement.explanation:
            return
        run.measurement.explanation.usage = usage_by_data(run.findings)
        if subject.is_own_program:
            from missrate.analyses.usage.heap_types import add_heap

            add_heap(run.measurement.explanation, run, subject.variant.build().executable)


def wanted(subject: Subject, machine: Machine) -> list[Analysis]:
    return [] if subject.trace else [Usage()]
