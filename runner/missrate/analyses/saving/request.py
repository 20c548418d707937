"""Asks the simulator to write what it is fed to a file."""

from dataclasses import dataclass

from missrate.analyses.base import Analysis
from missrate.experiment.subjects import Subject
from missrate.model.result import Measurement, SavedTrace
from missrate.tools.tracer.findings import Findings
from missrate.tools.tracer.notices import Notices
from missrate.tools.tracer.plan import Plan, word

SAVED_DESCRIPTOR = 3


@dataclass(frozen=True)
class Saving(Analysis):
    name = "saving"

    format: str
    descriptor: int

    def words(self, plan: Plan) -> list[str]:
        return [word("save", format=self.format, descriptor=SAVED_DESCRIPTOR)]

    def descriptors(self) -> dict[int, int]:
        return {SAVED_DESCRIPTOR: self.descriptor}

    def add_to(
        self, measurement: Measurement, findings: Findings, subject: Subject, notices: Notices
    ) -> None:
        (differences,) = findings.answers("save", dict[str, int])
        measurement.saved_trace = SavedTrace(format=self.format, **differences)
