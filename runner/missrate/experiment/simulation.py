"""One variant on one machine, by cachegrind or by the tracer."""

from collections.abc import Sequence

from missrate.experiment.focus import Focus
from missrate.experiment.prepared import prepare
from missrate.model.counts import WITHOUT_CACHES
from missrate.model.errors import InputError, ToolError
from missrate.model.machine import Machine
from missrate.model.result import FunctionCost, LineCost, Measurement
from missrate.targets import elf
from missrate.targets.request import Variant
from missrate.tools import cachegrind, tracer, tracer_build
from missrate.tools.tracer_plan import Plan, read_explanation


def choose_engine(
    asked: str, usual: str, needs: Sequence[str], variants: Sequence[Variant]
) -> tuple[str, list[str]]:
    """The engine, and a note if it is not the usual one. `needs` are what cachegrind lacks."""
    lacking = " or ".join(dict.fromkeys(needs))
    if asked == "cachegrind" and needs:
        raise InputError(f"Cachegrind cannot do {lacking}. Leave out --engine cachegrind.")
    if asked == "cachegrind" or (asked == "auto" and usual == "cachegrind" and not needs):
        return "cachegrind", []
    word_sizes = {elf.inspect(variant.build().executable).bits for variant in variants}
    if obstacle := next(filter(None, map(tracer_build.obstacle, word_sizes)), ""):
        if needs or asked == "tracer":
            raise ToolError(obstacle + (f" Cachegrind cannot do {lacking}." if needs else ""))
        return "cachegrind", [f"Measured with one cachegrind run a point. {obstacle}"]
    return "tracer", [f"Simulated by the tracer: cachegrind cannot do {lacking}."] if needs else []


def simulate(
    variant: Variant, machine: Machine, focus: Focus, engine: str, timeout: float
) -> Measurement:
    ready = prepare(variant, timeout)
    if engine == "cachegrind":
        simulated = cachegrind.simulate(ready.program, machine)
        measurement = ready.checked(simulated.stdout, simulated.commands)
        profile = simulated.profile
    else:
        plan = Plan(machine, focus.layout(ready), explain=focus.explain)
        traced = tracer.trace(ready.program, plan)
        measurement = ready.checked(traced.outcome.finished.stdout, [traced.command])
        measurement.explanation = read_explanation(traced.printed, plan) if focus.explain else None
        profile = traced.profile
    measurement.machine, measurement.engine = machine, engine
    measurement.functions, measurement.lines = profile.functions, profile.lines
    focus.stamp(measurement, profile.counts)
    if not machine.has_caches:
        _drop_misses(measurement)
    return measurement


def _drop_misses(measurement: Measurement) -> None:
    costs: list[Measurement | FunctionCost | LineCost] = [measurement]
    for cost in [*costs, *measurement.functions, *measurement.lines]:
        cost.counts = {e: count for e, count in cost.counts.items() if e in WITHOUT_CACHES}
    measurement.missing = "This machine has no caches, so there are no misses to count."
    measurement.explanation = None
