"""Stores each process's counts. experiment/following.py makes the recording."""

from missrate.analyses.base import Analysis, Traced
from missrate.analyses.processes.reading import ProcessTotals
from missrate.experiment.subjects import Subject
from missrate.model.machine import Machine
from missrate.tools.tracer.plan import Plan


class Processes(Analysis):
    name = "processes"

    def words(self, plan: Plan) -> list[str]:
        return []

    def add_to(self, run: Traced, subject: Subject) -> None:
        rows = []
        for member in run.findings.answers("processes", ProcessTotals):
            counts = {
                event: member.totals[counter]
                for event, counter in run.findings.events(member.totals).items()
                if event in run.measurement.counts
            }
            rows.append(member.model_dump(exclude={"totals"}) | {"counts": counts})
        self.store(run.measurement, rows)


def wanted(subject: Subject, machine: Machine) -> list[Analysis]:
    return [Processes()] if subject.follows else []
