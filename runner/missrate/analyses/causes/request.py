"""Asks why each miss of a level happened."""

from collections.abc import Sequence
from dataclasses import dataclass

from missrate.analyses.base import Analysis, Traced
from missrate.analyses.causes.reading import explanation
from missrate.experiment.subjects import Subject
from missrate.model.geometry import Level
from missrate.model.machine import Machine
from missrate.tools.tracer.plan import Plan, word


@dataclass(frozen=True)
class Causes(Analysis):
    name = "causes"
    needs_data = needs_names = True

    levels: Sequence[Level] = ("D1",)
    samples: bool = True
    """Whether to keep some of D1's accesses, for the picture of them over time."""

    def words(self, plan: Plan) -> list[str]:
        return [
            word("causes", level=level, samples=self.samples and level == "D1")
            for level in self.levels
        ]

    def add_to(self, run: Traced, subject: Subject) -> None:
        # `profile step` asks for causes too, but shows them only beside each step.
        if subject.focus.explain and run.findings.plan.machine.has_caches:
            run.measurement.explanation = explanation(run.findings)


def wanted(subject: Subject, machine: Machine) -> list[Analysis]:
    if subject.trace and subject.trace.format == "branches":
        return []
    return [Causes([level.name for level in machine.levels if level.name != "I1"])]
