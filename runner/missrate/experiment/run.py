"""`profile run`: every variant on every machine, simulated and then natively."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from missrate.experiment import caveats, prepared, saved_trace
from missrate.experiment.advice import advise_on
from missrate.experiment.attribution import improve_places
from missrate.experiment.disassembly import add_code
from missrate.experiment.distinct import distinct_machines
from missrate.experiment.executor import Executor
from missrate.experiment.focus import Focus
from missrate.experiment.journal import Journal
from missrate.experiment.pipeline import model_hottest_loop
from missrate.experiment.prepared import SourceFiles, prepare
from missrate.experiment.simulation import (
    Saving,
    choose_engine,
    in_passes,
    simulate,
    simulate_together,
    usual_engine,
)
from missrate.experiment.subjects import (
    Subject,
    Subjects,
    in_order_if_prepared,
    made_ready,
    variants_of,
)
from missrate.host import probe
from missrate.model.errors import InputError, TargetError
from missrate.model.machine import Machine
from missrate.model.pipeline import Pipeline
from missrate.model.record import Record
from missrate.model.result import Counter, Measurement, Result
from missrate.targets.request import TargetRequest, Variant, check_variant_count
from missrate.tools import perf

Measured = list[tuple[Subject, Measurement]]


@dataclass(frozen=True)
class RunRequest:
    target: TargetRequest
    machines: Sequence[Machine] = field(default_factory=lambda: [Machine()])
    repeat: int = 5
    """Native runs under perf; 0 for none."""
    timeout: float = prepared.DEFAULT_TIMEOUT
    focus: Focus = field(default_factory=Focus)
    engine: str = "auto"
    pipeline_cpu: str = ""
    """If set, the hottest loop is modelled on this processor."""
    save_trace: Path | None = None
    """In the target's trace_format, or else in one that suits the run."""
    disassemble: bool = False
    """Whether the result holds the instructions of the costliest lines."""


class Asked(Record):
    """With the program's code and input, all that a simulation's counts depend on."""

    start: Measurement
    machine: Machine
    focus: Focus
    arguments: tuple[str, ...]
    environment: tuple[tuple[str, str], ...]
    tools: dict[str, str]


def run(request: RunRequest, executor: Executor, journal: Journal | None = None) -> Result:
    variants, notes = variants_of(request.target, saves_trace=bool(request.save_trace))
    machines = distinct_machines(request.machines)
    check_variant_count(len(variants) * len(machines) * len(request.focus.each()))
    for machine in machines:
        machine.check_policy()
    if request.pipeline_cpu and any(variant.trace for variant in variants):
        raise InputError("A trace holds no instructions for --pipeline to model.")
    saved_trace.check(request.save_trace, request.target, len(variants) * len(request.focus.each()))

    with made_ready(variants, request.focus, executor) as subjects:
        subjects.notes = notes + subjects.notes
        subjects.tools |= probe.versions("llvm-mca") if request.pipeline_cpu else {}
        executor = in_order_if_prepared(request.target, executor)
        machines = [subjects.fitted(machine) for machine in machines]
        measured = _simulate_all(subjects, machines, request, executor, journal)
    if request.pipeline_cpu:
        subjects.notes += _add_pipelines(measured, request, executor)
    _add_native_runs(measured, subjects, request, executor)
    sources = SourceFiles()
    for subject, measurement in measured:
        sources.adopt(measurement, subject.variant.source_root)
    if request.disassemble:
        add_code(measured, sources.texts.keys(), executor)
    prepared.write_output_file(request.target, variants)
    result = subjects.result("run", [measurement for _, measurement in measured])
    result.sources = sources.texts
    return result


def _simulate_all(
    subjects: Subjects,
    machines: Sequence[Machine],
    request: RunRequest,
    executor: Executor,
    journal: Journal | None,
) -> Measured:
    needs = request.focus.needs() + [need for each in machines for need in each.beyond_cachegrind()]
    needs += ["--save-trace"] if request.save_trace else []
    engine, why = choose_engine(request.engine, usual_engine(machines), needs, subjects.each)
    together = engine == "tracer" and not (journal or request.focus.explain)
    groups = in_passes(machines) if together else [[machine] for machine in machines]
    passes = [(subject, some) for subject in subjects.each for some in groups]

    def simulated(saving: Saving | None, at: int) -> list[Measurement]:
        (subject, some), saving = passes[at], None if at else saving
        if len(some) > 1:
            return simulate_together(subject, some, request.timeout, saving)
        work = partial(simulate, subject, some[0], engine, request.timeout, saving)
        if not journal or subject.trace:
            return [work()]
        return [journal.once(_key(subject, some[0], subjects.tools), Measurement, work)]

    ours = [request.save_trace] if request.save_trace else []
    with (
        caveats.folder_watched(subjects.each, request.target, ours) as changes,
        saved_trace.saving(
            request.save_trace, request.target.trace_format, subjects.each[0], machines[0]
        ) as saving,
    ):
        found = executor.map("Simulating", partial(simulated, saving), range(len(passes)))
    measured = [(s, each) for (s, _), some in zip(passes, found, strict=True) for each in some]
    warnings = caveats.add_caveats(measured, changes, request.repeat > 0, executor, request.timeout)
    if not changes.names:
        warnings += improve_places(measured, executor, request.timeout)
    if request.focus.explain:
        again = partial(advise_on, may_run_again=not changes.names, timeout=request.timeout)
        warnings += filter(None, executor.map("Trying cures", lambda pair: again(*pair), measured))
    subjects.notes += (
        warnings + why + saved_trace.notes(request.save_trace, [m for _, m in measured])
    )
    return measured


def _key(subject: Subject, machine: Machine, tools: dict[str, str]) -> list[str | bytes]:
    program = prepare(subject.variant, prepared.DEFAULT_TIMEOUT).program
    asked = Asked(
        start=subject.variant.measurement(),
        machine=machine,
        focus=subject.focus,
        arguments=program.arguments,
        environment=program.environment,
        tools=tools,
    )
    return [program.executable.read_bytes(), program.stdin, asked.model_dump_json()]


def _add_pipelines(measured: Measured, request: RunRequest, executor: Executor) -> list[str]:
    subjects = {id(subject): subject for subject, _ in measured}

    def model(subject: Subject) -> tuple[Pipeline | None, list[str]]:
        cpu = request.pipeline_cpu
        return model_hottest_loop(subject.variant, subject.focus, cpu, request.timeout)

    found = executor.map("Modelling the hottest loop", model, [*subjects.values()])
    by_subject = dict(zip(subjects, found, strict=True))
    for subject, measurement in measured:
        measurement.pipeline, commands = by_subject[id(subject)]
        measurement.commands += commands
    none = "There is no pipeline view where the program's own code has no loop to model."
    return [] if all(pipeline for pipeline, _ in found) else [none]


def _add_native_runs(
    measured: Measured, subjects: Subjects, request: RunRequest, executor: Executor
) -> None:
    variants = {id(each.variant): each.variant for each in subjects.each if not each.trace}
    natively = partial(_run_natively, request=request, notes=subjects.notes)
    found = executor.one_at_a_time().map("Running natively", natively, [*variants.values()])
    by_variant = dict(zip(variants, found, strict=True))
    for subject, measurement in measured:
        measurement.perf, commands = by_variant.get(id(subject.variant), ({}, []))
        measurement.commands += commands
    if any(commands for _, commands in found):
        subjects.tools |= probe.versions("perf")


def _run_natively(
    variant: Variant, request: RunRequest, notes: list[str]
) -> tuple[dict[str, Counter], list[str]]:
    """A user's program that fails only now keeps its simulation, with a note."""
    reason = "--no-perf was given."
    if request.repeat:
        ready = prepare(variant, request.timeout)
        try:
            return perf.measure(ready.program, request.repeat, ready.job.check)
        except TargetError as error:
            if variant.impl:
                raise
            notes.append(f"{error} Only the simulation is reported.")
            reason = "The program failed natively."
    return {event: Counter(missing=reason) for event in perf.EVENTS}, []
