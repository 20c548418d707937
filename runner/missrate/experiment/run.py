"""`profile run`: every variant on every machine, simulated and then natively."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import partial

from missrate.experiment import prepared
from missrate.experiment.executor import Executor
from missrate.experiment.focus import Focus
from missrate.experiment.journal import Journal
from missrate.experiment.pipeline import model_hottest_loop
from missrate.experiment.prepared import SourceFiles, prepare
from missrate.experiment.simulation import choose_engine, simulate
from missrate.host import probe
from missrate.model.machine import Machine
from missrate.model.result import Counter, Measurement, Result
from missrate.targets.request import TargetRequest, Variant, check_variant_count
from missrate.targets.variants import expand
from missrate.tools import perf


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


def run(request: RunRequest, executor: Executor, journal: Journal | None = None) -> Result:
    variants, notes = expand(request.target)
    check_variant_count(len(variants) * len(request.machines))
    prepared.check_output_file(request.target, variants)
    tools = prepared.build_all(variants, executor) | probe.versions("valgrind")
    tools |= probe.versions("llvm-mca") if request.pipeline_cpu else {}

    for machine in request.machines:
        machine.check_policy()
    variants, rebuilt = request.focus.applied_to(variants)
    needs = request.focus.needs() + [n for m in request.machines for n in m.beyond_cachegrind()]
    engine, why = choose_engine(request.engine, "cachegrind", needs, variants)

    pairs = [(variant, machine) for variant in variants for machine in request.machines]

    def simulated(pair: tuple[Variant, Machine]) -> Measurement:
        work = partial(simulate, *pair, request.focus, engine, request.timeout)
        if not journal:
            return work()
        program = prepare(pair[0], request.timeout).program
        about = repr([pair[0].measurement(), pair[1], program.arguments, request.focus, tools])
        key: list[str | bytes] = [program.executable.read_bytes(), program.stdin, about]
        return journal.once(key, Measurement, work)

    measurements = executor.map("Simulating", simulated, pairs)
    if request.pipeline_cpu:
        notes += _add_pipelines(measurements, variants, request, executor)
    native = executor.one_at_a_time().map(
        "Running natively", lambda variant: _run_natively(variant, request), variants
    )
    sources = SourceFiles()
    for index, measurement in enumerate(measurements):
        measurement.perf, commands = native[index // len(request.machines)]
        measurement.commands += commands
        sources.adopt(measurement, pairs[index][0].source_root)
    if any(commands for _, commands in native):
        tools |= probe.versions("perf")
    prepared.write_output_file(request.target, variants)
    return Result(
        kind="run",
        title=" and ".join(dict.fromkeys(variant.target for variant in variants)),
        tools=tools,
        host=probe.describe_host(),
        notes=notes + rebuilt + why,
        measurements=measurements,
        sources=sources.texts,
    )


def _add_pipelines(
    measurements: Sequence[Measurement],
    variants: Sequence[Variant],
    request: RunRequest,
    executor: Executor,
) -> list[str]:
    model = partial(
        model_hottest_loop, focus=request.focus, cpu=request.pipeline_cpu, timeout=request.timeout
    )
    found = executor.map("Modelling the hottest loop", model, variants)
    for index, measurement in enumerate(measurements):
        measurement.pipeline, commands = found[index // len(request.machines)]
        measurement.commands += commands
    none = "There is no pipeline view where the program's own code has no loop to model."
    return [] if all(pipeline for pipeline, _ in found) else [none]


def _run_natively(variant: Variant, request: RunRequest) -> tuple[dict[str, Counter], list[str]]:
    if request.repeat == 0:
        return {event: Counter(missing="--no-perf was given.") for event in perf.EVENTS}, []
    ready = prepare(variant, request.timeout)
    return perf.measure(ready.program, request.repeat, ready.job.check)
