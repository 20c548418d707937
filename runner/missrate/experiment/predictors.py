"""`profile sweep --predictor`: every predictor in one pass, without the caches."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from missrate.experiment import caveats, prepared
from missrate.experiment.distinct import distinct_machines
from missrate.experiment.executor import Executor
from missrate.experiment.focus import Focus
from missrate.experiment.simulation import choose_engine, in_passes, simulate_predictors
from missrate.experiment.subjects import in_order_if_prepared, made_ready, variants_of
from missrate.experiment.sweep import MOST_MEASUREMENTS
from missrate.model.errors import InputError
from missrate.model.machine import Machine
from missrate.model.result import Result
from missrate.targets.request import TargetRequest


@dataclass(frozen=True)
class PredictorSweepRequest:
    target: TargetRequest
    machines: Sequence[Machine]
    focus: Focus = field(default_factory=Focus)
    engine: str = "auto"
    timeout: float = prepared.DEFAULT_TIMEOUT


def sweep_predictors(request: PredictorSweepRequest, executor: Executor) -> Result:
    """Its result is a sweep without a grid."""
    machines = distinct_machines(request.machines)
    variants, notes = variants_of(request.target)
    count = len(variants) * len(request.focus.each()) * len(machines)
    if count > MOST_MEASUREMENTS:
        raise InputError(f"That is {count:,} measurements; the limit is {MOST_MEASUREMENTS:,}.")
    if request.focus.only:
        raise InputError("--only chooses data for the caches, which a sweep of predictors lacks.")
    with made_ready(variants, request.focus, executor) as subjects:
        machines = [subjects.fitted(machine) for machine in machines]
        choose_engine(request.engine, "tracer", ["a sweep of predictors"], subjects.each)
        executor = in_order_if_prepared(request.target, executor)
        passes = [(subject, some) for subject in subjects.each for some in in_passes(machines)]
        with caveats.folder_watched(subjects.each, request.target) as changes:
            found = executor.map(
                "Tracing",
                lambda one: simulate_predictors(*one, request.timeout),
                passes,
            )
    measured = [(s, each) for (s, _), some in zip(passes, found, strict=True) for each in some]
    warnings = caveats.add_caveats(measured, changes, False, executor, request.timeout)
    subjects.notes = notes + subjects.notes + warnings
    prepared.write_output_file(request.target, variants)
    return subjects.result("sweep", [each for _, each in measured])
