"""`profile sweep --predictor`: every predictor in one recording, without the caches."""

from collections.abc import Sequence
from functools import partial

from missrate.experiment import caveats, prepared, recording, tracing
from missrate.experiment.distinct import distinct_machines
from missrate.experiment.executor import Executor
from missrate.experiment.run import RunRequest
from missrate.experiment.simulation import choose_engine
from missrate.experiment.subjects import Subject, in_order_if_prepared, made_ready, variants_of
from missrate.experiment.sweep import check_count
from missrate.model.errors import InputError
from missrate.model.machine import Machine
from missrate.model.result import Measurement, Result
from missrate.tools.launch import counting_starts
from missrate.tools.tracer.plan import Plan
from missrate.tools.tracer.plans import BranchesPlan


@counting_starts
def sweep_predictors(request: RunRequest, executor: Executor) -> Result:
    """Its result is a sweep without a grid. Nothing runs natively."""
    machines = distinct_machines(request.machines)
    variants, notes = variants_of(request.target)
    check_count(len(variants) * len(request.focus.each()) * len(machines))
    if request.focus.only:
        raise InputError("--only chooses data for the caches, which a sweep of predictors lacks.")
    with made_ready(variants, request.focus, executor) as subjects:
        machines = [subjects.fitted(machine) for machine in machines]
        choose_engine(request.engine, "tracer", ["a sweep of predictors"], subjects.each)
        executor = in_order_if_prepared(request.target, executor)
        passes = tracing.in_passes(machines)
        wanted = [(subject, _plan(subject, *some)) for subject in subjects.each for some in passes]
        simulate = partial(tracing.simulate, timeout=request.timeout)
        with caveats.folder_watched(subjects.each, request.target) as changes:
            found = recording.shared("Tracing", simulate, wanted, executor)
    measured = []
    for (subject, plan), rivals in zip(wanted, found, strict=True):
        _keep_totals(rivals, lacks_caches=plan.only_branches and not subject.trace)
        measured += [(subject, measurement) for measurement in rivals]
    warnings = caveats.add_caveats(measured, changes, False, executor, request.timeout)
    subjects.notes = notes + subjects.notes + warnings
    prepared.write_output_file(request.target, variants)
    return subjects.result("sweep", measured)


def _plan(subject: Subject, *machines: Machine) -> Plan:
    """The time of cores depends on their caches, so those are left out only without cores."""
    plan = tracing.plan_for(subject, *machines)
    return plan if plan.machine.cores else BranchesPlan(plan.machine, rivals=plan.rivals)


def _keep_totals(rivals: Sequence[Measurement], lacks_caches: bool) -> None:
    for measurement in rivals:
        measurement.functions, measurement.lines = [], []
        if lacks_caches:
            measurement.missing = (
                "A sweep of predictors leaves the caches out; `profile run` has them."
            )
    for measurement in rivals[1:]:
        measurement.commands, measurement.output = [], ""
