"""`profile run`: every variant on every machine, simulated and then natively."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from missrate.experiment import prepared
from missrate.experiment.executor import Executor
from missrate.experiment.focus import Focus
from missrate.experiment.prepared import SourceFiles, prepare
from missrate.experiment.simulation import choose_engine, simulate
from missrate.host import probe
from missrate.model.machine import Machine
from missrate.model.result import Counter, Result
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


def run(request: RunRequest, executor: Executor) -> Result:
    variants, notes = expand(request.target)
    check_variant_count(len(variants) * len(request.machines))
    prepared.check_output_file(request.target, variants)
    tools = prepared.build_all(variants, executor) | probe.versions("valgrind")

    for machine in request.machines:
        machine.check_policy()
    variants, rebuilt = request.focus.applied_to(variants)
    needs = request.focus.needs() + [n for m in request.machines for n in m.beyond_cachegrind()]
    engine, why = choose_engine(request.engine, "cachegrind", needs, variants)

    pairs = [(variant, machine) for variant in variants for machine in request.machines]
    measurements = executor.map(
        "Simulating", lambda pair: simulate(*pair, request.focus, engine, request.timeout), pairs
    )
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


def _run_natively(variant: Variant, request: RunRequest) -> tuple[dict[str, Counter], list[str]]:
    if request.repeat == 0:
        return {event: Counter(missing="--no-perf was given.") for event in perf.EVENTS}, []
    ready = prepare(variant, request.timeout)
    return perf.measure(ready.program, request.repeat, ready.job.check)
