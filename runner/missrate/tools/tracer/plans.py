"""The plans that do something else than simulate one whole machine in detail."""

from dataclasses import dataclass

from missrate.model.machine import Machine
from missrate.tools.tracer.plan import Plan


class SweepPlan(Plan):
    pass


class LayoutsPlan(Plan):
    pass


@dataclass(frozen=True)
class BranchesPlan(Plan):
    only_branches: bool = True


def sweeps_whole_machines(machine: Machine) -> bool:
    return Plan(machine).sweeps_whole_machines
