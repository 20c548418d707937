"""Asks why each miss of a level happened."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from missrate.analyses.base import Analysis, Traced
from missrate.analyses.causes.reading import explanation
from missrate.experiment.subjects import Subject
from missrate.model.geometry import Level
from missrate.model.machine import Machine
from missrate.model.usage import SITE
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
            found = run.measurement.explanation = explanation(run.findings)
            found.site_files = _site_files(found.symbols, subject)


def _site_files(data: Iterable[str], subject: Subject) -> list[str]:
    sites = (SITE.fullmatch(part) for name in data for part in name.split(" from "))
    if not (names := {site[1] for site in sites if site}):
        return []
    from missrate.targets.source_files import files_named

    return files_named(subject.variant.build().executable, names)


def wanted(subject: Subject, machine: Machine) -> list[Analysis]:
    if subject.trace and subject.trace.format == "branches":
        return []
    return [Causes([level.name for level in machine.levels if level.name != "I1"])]
