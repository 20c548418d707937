"""`profile sweep`: every variant on every geometry of a grid."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, field

from missrate.experiment import prepared
from missrate.experiment.executor import Executor
from missrate.experiment.focus import Focus
from missrate.experiment.simulation import choose_engine, simulate
from missrate.host import probe
from missrate.model.counts import EVENTS
from missrate.model.errors import InputError, TargetError
from missrate.model.geometry import Geometry
from missrate.model.grid import Grid
from missrate.model.machine import Machine
from missrate.model.result import Measurement, Result
from missrate.model.units import plural
from missrate.targets.request import TargetRequest, Variant
from missrate.targets.variants import expand
from missrate.tools import tracer
from missrate.tools.tracer_plan import Plan

MOST_MEASUREMENTS = 50_000


@dataclass(frozen=True)
class SweepRequest:
    target: TargetRequest
    grid: Grid
    machine: Machine = field(default_factory=Machine)
    focus: Focus = field(default_factory=Focus)
    engine: str = "auto"
    verify: int = 0
    timeout: float = prepared.DEFAULT_TIMEOUT


def sweep(request: SweepRequest, executor: Executor) -> Result:
    level = request.grid.level
    base = request.machine.model_copy(update={"policy_level": level})
    points, left_out = request.grid.points(base.policy)
    machines = [base.with_cache(level, cache) for cache in points]
    variants, notes = expand(request.target)
    if (count := len(variants) * len(points)) > MOST_MEASUREMENTS:
        raise InputError(f"That is {count:,} measurements; the limit is {MOST_MEASUREMENTS:,}.")
    needs = request.focus.needs() + [need for each in machines for need in each.beyond_cachegrind()]
    if request.verify and (request.focus.needs() or all(m.beyond_cachegrind() for m in machines)):
        raise InputError(f"--verify runs cachegrind, which cannot do {needs[0]}. Leave one out.")
    prepared.check_output_file(request.target, variants)

    tools = prepared.build_all(variants, executor) | probe.versions("valgrind")
    variants, rebuilt = request.focus.applied_to(variants)
    engine, why = choose_engine(request.engine, "tracer", needs, variants)
    notes += rebuilt + why
    pairs = [(variant, machine) for variant in variants for machine in machines]
    if engine == "tracer":
        threads = executor.jobs > len(variants)
        passes = executor.map(
            "Tracing", lambda each: _one_pass(each, base, points, threads, request), variants
        )
        measurements = [measurement for one in passes for measurement in one]
    else:
        measurements = executor.map("Simulating", lambda p: _one_point(*p, request), pairs)
    if request.verify:
        notes.append(_verify(measurements, pairs, request, executor))
    if left_out:
        notes.append(
            f"{plural(left_out, 'combination')} of the grid left out as impossible: a cache needs "
            "a power of two of sets, and for cachegrind more than one line."
        )
    prepared.write_output_file(request.target, variants)
    return Result(
        kind="sweep",
        title=" and ".join(dict.fromkeys(variant.target for variant in variants)),
        tools=tools,
        host=probe.describe_host(),
        notes=notes,
        measurements=measurements,
        grid=request.grid,
    )


def _one_pass(
    variant: Variant,
    base: Machine,
    points: Sequence[Geometry],
    threads: bool,
    request: SweepRequest,
) -> list[Measurement]:
    ready = prepared.prepare(variant, request.timeout)
    plan = Plan(base, request.focus.layout(ready), points, threads)
    traced = tracer.trace(ready.program, plan)
    first = ready.checked(traced.outcome.finished.stdout, [traced.command])
    measurements: list[Measurement] = []
    for cache, counts in zip(points, traced.points(), strict=True):
        measurement = first.model_copy()
        if measurements:
            measurement.commands, measurement.output = [], ""
        measurement.machine = base.with_cache(request.grid.level, cache)
        measurement.engine = "tracer"
        measurement.missing = "One pass leaves the other counts out; --engine cachegrind has them."
        request.focus.stamp(measurement, {e: counts[e] for e in EVENTS if e in counts} | counts)
        measurements.append(measurement)
    return measurements


def _one_point(variant: Variant, machine: Machine, request: SweepRequest) -> Measurement:
    measurement = simulate(variant, machine, Focus(), "cachegrind", request.timeout)
    measurement.functions, measurement.lines, measurement.output = [], [], ""
    return measurement


def _verify(
    measurements: Sequence[Measurement],
    pairs: Sequence[tuple[Variant, Machine]],
    request: SweepRequest,
    executor: Executor,
) -> str:
    possible = [at for at, (_, machine) in enumerate(pairs) if not machine.beyond_cachegrind()]
    chosen = sorted(random.Random(1).sample(possible, min(request.verify, len(possible))))
    judged = executor.map("Verifying", lambda at: _one_point(*pairs[at], request), chosen)
    for at, judge in zip(chosen, judged, strict=True):
        for event, count in measurements[at].counts.items():
            if judge.counts[event] != count:
                raise TargetError(
                    f"Verification failed at {pairs[at][1].cache(request.grid.level)}: {event} is "
                    f"{count:,}, but cachegrind counts {judge.counts[event]:,}. A program that "
                    "uses threads, the clock or random numbers may differ from run to run."
                )
        measurements[at].verified = True
    return (
        f"Verified: cachegrind measured {len(chosen):,} of the {plural(len(pairs), 'point')} "
        "again, and every count was the same."
    )
