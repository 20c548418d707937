"""One subject on one machine, by cachegrind or by the tracer."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from missrate.analysis import timing_model
from missrate.experiment.line_parts import name_parts
from missrate.experiment.prepared import prepare
from missrate.experiment.stepping.window import recorded_steps, stepped_levels
from missrate.experiment.subjects import Subject
from missrate.experiment.why_branches import explain_branches
from missrate.model.counts import WITHOUT_CACHES
from missrate.model.errors import InputError, ToolError, suggestion
from missrate.model.geometry import CACHEGRIND_MOST_WAYS
from missrate.model.machine import Machine
from missrate.model.result import FunctionCost, LineCost, Measurement, SavedTrace
from missrate.model.usage import SITE
from missrate.targets import elf
from missrate.tools import cachegrind
from missrate.tools.cost_table import Profile
from missrate.tools.tracer import build
from missrate.tools.tracer.calls import call_graph
from missrate.tools.tracer.findings import Findings
from missrate.tools.tracer.multicore import multicore
from missrate.tools.tracer.notices import Notices, read_notices
from missrate.tools.tracer.plan import Plan
from missrate.tools.tracer.simulate import trace
from missrate.tools.tracer.usage import usage_by_data

BY_THE_TRACER = "Simulated by the tracer"
MOST_PREDICTOR_BYTES = 1 << 27


@dataclass(frozen=True)
class Saving:
    """Where --save-trace goes."""

    format: str
    descriptor: int


def choose_engine(
    asked: str, usual: str, needs: Sequence[str], subjects: Sequence[Subject]
) -> tuple[str, list[str]]:
    """The engine, and a note if it is not the usual one. `needs` are what cachegrind lacks."""
    programs = [each.variant for each in subjects if not each.trace]
    if len(programs) < len(subjects):
        needs = ["trace files", *needs]
    lacking = " or ".join(dict.fromkeys(needs))
    if asked == "cachegrind" and needs:
        raise InputError(f"Cachegrind cannot do {lacking}. Leave out --engine cachegrind.")
    if asked == "cachegrind" or (asked == "auto" and usual == "cachegrind" and not needs):
        return "cachegrind", []
    word_sizes = {elf.inspect(variant.build().executable).bits for variant in programs}
    if obstacle := next(filter(None, map(build.obstacle, word_sizes)), ""):
        if needs or asked == "tracer":
            raise ToolError(obstacle + (f" Cachegrind cannot do {lacking}." if needs else ""))
        return "cachegrind", [f"Measured with one cachegrind run a point. {obstacle}"]
    # Whoever asks for cores expects no cachegrind.
    if needs and programs and "--cores" not in needs:
        return "tracer", [f"{BY_THE_TRACER}: cachegrind cannot do {lacking}."]
    return "tracer", []


def usual_engine(machines: Sequence[Machine]) -> str:
    ways = [level.shape.ways for machine in machines for level in machine.levels]
    # Only the tracer can say how many bits a predictor holds.
    names_predictor = any(machine.predictor for machine in machines)
    return "tracer" if max(ways) > CACHEGRIND_MOST_WAYS or names_predictor else "cachegrind"


def traced(
    subject: Subject, plan: Plan, timeout: float, saving: Saving | None = None
) -> tuple[Measurement, Findings]:
    """The measurement has no counts yet. The plan gets the subject's layout or format."""
    return _traced(subject, plan, timeout, saving)[:2]


def _traced(
    subject: Subject, plan: Plan, timeout: float, saving: Saving | None
) -> tuple[Measurement, Findings, Notices]:
    saved = saving.descriptor if saving else None
    plan = replace(plan, saved_format=saving.format if saving else "")
    if plan.machine.cores:
        plan = replace(plan, prices=timing_model.prices(plan.machine))
    if subject.trace:
        plan = replace(plan, source=subject.trace.format)
        findings = subject.trace.simulate(plan, timeout, saved)
        measurement, notices = subject.variant.measurement(), Notices({})
        measurement.trace, measurement.commands = plan.source, [subject.trace.command(plan)]
        measurement.caveats = subject.trace.caveats(findings)
    else:
        ready = prepare(subject.variant, timeout)
        layout = subject.focus.layout(ready, names_data=bool(plan.machine.cores))
        # Otherwise the tracer places each cost just where cachegrind does.
        is_wanted = plan.better_names or plan.explained or plan.calls or plan.machine.cores
        names = subject.is_own_program and bool(is_wanted or layout.chosen_sites)
        done = trace(ready.program, replace(plan, layout=layout, better_names=names), saved)
        measurement = ready.checked(done.outcome.finished.stdout, [done.command])
        _check_sites(layout.chosen_sites, done.findings.document.later_regions)
        notices = read_notices(done.outcome.log)
        measurement.caveats = notices.caveats(plan.machine, subject.focus.function)
        subject.notices.append(notices)
        findings = done.findings
    measurement.machine, measurement.engine = plan.machine, "tracer"
    if findings.document.cores:
        measurement.multicore = multicore(findings, notices.times("threads"))
        if not subject.trace:
            name_parts(
                measurement.multicore, ready.program.executable, layout.data, plan.machine.D1.line
            )
        if subject.is_own_program:
            from missrate.experiment.line_holders import add_holders

            add_holders(measurement.multicore, findings, notices.blocks, ready.program.executable)
    return measurement, findings, notices


def _check_sites(chosen: Sequence[str], regions: Sequence[str]) -> None:
    sites = [name for name in regions if SITE.fullmatch(name)]
    for name in chosen:
        if not any(name in (site, *site.split(" from ")) for site in sites):
            advice = (
                suggestion(name, sites) if sites else "No line did, or it was built without -g."
            )
            raise InputError(f"--only {name}: that line allocated nothing. {advice}")


def simulate(
    subject: Subject, machine: Machine, engine: str, timeout: float, saving: Saving | None = None
) -> Measurement:
    if engine != "cachegrind":
        return simulate_together(subject, [machine], timeout, saving)[0]
    ready = prepare(subject.variant, timeout)
    simulated = cachegrind.simulate(ready.program, machine)
    measurement = ready.checked(simulated.stdout, simulated.commands)
    measurement.machine, measurement.engine = machine, engine
    return _with_costs(measurement, subject, simulated.profile)


def in_passes(machines: Sequence[Machine]) -> list[list[Machine]]:
    """Machines that differ only in their predictor share a pass, as far as memory allows."""
    passes: list[list[Machine]] = []
    for machine in machines:
        for some in passes if machine.predictor and not machine.cores else ():
            taken = sum(each.predictor.most_bytes for each in (*some, machine) if each.predictor)
            is_alike = some[0].model_copy(update={"predictor": machine.predictor}) == machine
            if some[0].predictor and is_alike and taken <= MOST_PREDICTOR_BYTES:
                some.append(machine)
                break
        else:
            passes.append([machine])
    return passes


def simulate_together(
    subject: Subject, machines: Sequence[Machine], timeout: float, saving: Saving | None = None
) -> list[Measurement]:
    """One of `in_passes`, by the tracer."""
    return _carry_out(subject, _plan_for(subject, machines), machines, timeout, saving)


def simulate_with_better_names(subject: Subject, machine: Machine, timeout: float) -> Measurement:
    plan = replace(_plan_for(subject, [machine]), better_names=True)
    return _carry_out(subject, plan, [machine], timeout)[0]


def simulate_predictors(
    subject: Subject, machines: Sequence[Machine], timeout: float
) -> list[Measurement]:
    """One of `in_passes`, for its totals of branches alone."""
    plan = replace(_plan_for(subject, machines), only_branches=not machines[0].cores)
    found = _carry_out(subject, plan, machines, timeout)
    for measurement in found:
        measurement.functions, measurement.lines = [], []
        if plan.only_branches and not subject.trace:
            measurement.missing = (
                "A sweep of predictors leaves the caches out; `profile run` has them."
            )
    for rival in found[1:]:
        rival.commands, rival.output = [], ""
    return found


def _plan_for(subject: Subject, machines: Sequence[Machine]) -> Plan:
    (first, *others), focus = machines, subject.focus
    explains = focus.explain and not (subject.trace and subject.trace.format == "branches")
    stepped = stepped_levels(subject, first)
    return Plan(
        first,
        explained=[each.name for each in first.levels if each.name != "I1"]
        if explains
        else stepped,
        explains_branches=focus.explain and not (explains and subject.trace),
        rivals=[each.predictor for each in others if each.predictor],
        usage=explains,
        calls=focus.calls,
        window=focus.window,
        stepped=stepped,
    )


def _carry_out(
    subject: Subject,
    plan: Plan,
    machines: Sequence[Machine],
    timeout: float,
    saving: Saving | None = None,
) -> list[Measurement]:
    shared, findings, notices = _traced(subject, plan, timeout, saving)
    _add_analyses(shared, subject, findings, notices)
    found = []
    for number, machine in enumerate(machines):
        own = replace(findings, predictor=number)
        measurement = shared.model_copy(update={"machine": machine, "commands": [*shared.commands]})
        found.append(_with_costs(measurement, subject, own.profile()))
        if plan.calls:
            measurement.calls = call_graph(own, machine.has_caches)
        if plan.window:
            measurement.steps = recorded_steps(subject, own, measurement.counts)
    return found


def _add_analyses(
    measurement: Measurement, subject: Subject, findings: Findings, notices: Notices
) -> None:
    """Those that do not depend on the predictor's rivals."""
    plan, document = findings.plan, findings.document
    if plan.explained and subject.focus.explain:
        measurement.explanation = findings.explanation()
    if measurement.explanation and document.usage:
        usage = measurement.explanation.usage = usage_by_data(findings)
        if subject.is_own_program:
            from missrate.experiment.heap_types import add_heap_types

            add_heap_types(usage, findings, notices.blocks, subject.variant.build().executable)
    for costs in document.branches:
        measurement.branches = explain_branches(costs, plan.machine, subject.variant)
    for saved in document.save:
        measurement.saved_trace = SavedTrace(format=plan.saved_format, **dict(saved))


def _with_costs(measurement: Measurement, subject: Subject, profile: Profile) -> Measurement:
    if not subject.trace:
        measurement.functions, measurement.lines = profile.functions, profile.lines
    subject.focus.stamp(measurement, profile.counts)
    if measurement.machine and not measurement.machine.has_caches:
        _drop_misses(measurement)
    return measurement


def _drop_misses(measurement: Measurement) -> None:
    costs: list[Measurement | FunctionCost | LineCost] = [measurement]
    for cost in [*costs, *measurement.functions, *measurement.lines]:
        cost.counts = {e: count for e, count in cost.counts.items() if e in WITHOUT_CACHES}
    measurement.missing = "This machine has no caches, so there are no misses to count."
    measurement.explanation = None
