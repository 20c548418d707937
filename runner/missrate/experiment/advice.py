"""Tries changes of layout in one more run of the program, and then gives the advice."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from missrate.analysis.advice import choice, layouts
from missrate.experiment.simulation import traced
from missrate.experiment.subjects import Subject
from missrate.model.advice import Advice, Relayout
from missrate.model.counts import Counts
from missrate.model.errors import MissrateError, TargetError
from missrate.model.multicore import Holder
from missrate.model.result import Measurement
from missrate.model.usage import SITE
from missrate.tools.tracer.plan import Plan

# Threads may make a run differ a little from the one before.
TOLERANCE = 0.01

Trier = Callable[[Sequence[Relayout]], list[Counts]]


def advise_on(
    subject: Subject, measurement: Measurement, may_run_again: bool, timeout: float
) -> str:
    """Returns a note, if any is due."""
    machine = measurement.machine
    if not (subject.is_own_program and measurement.explanation and machine):
        return ""

    def try_out(relayouts: Sequence[Relayout]) -> list[Counts]:
        if not may_run_again:
            raise TargetError("The first changed its folder.")
        plain = replace(subject, focus=replace(subject.focus, explain=False))
        again, findings = traced(plain, Plan(machine, relayouts=relayouts), timeout)
        measurement.commands += again.commands[-1:]
        return findings.points()

    return advise(measurement, try_out)


def advise(measurement: Measurement, try_out: Trier) -> str:
    assert measurement.machine
    sees_future = any(level.policy.replacement == "opt" for level in measurement.machine.levels)
    _add_untyped_holders(measurement)
    candidates = [] if sees_future else layouts.candidates(measurement)
    try:
        tried, note = _tried(candidates, try_out) if candidates else [], ""
    except MissrateError as error:
        tried, note = [], f"No change of layout was tried, as that takes a second run. {error}"
    measurement.advice = choice.best(measurement, tried)
    return note


def _add_untyped_holders(measurement: Measurement) -> None:
    """Graded code is measured without its types, but its variables' places are known."""
    assert measurement.explanation
    for line in measurement.multicore.lines if measurement.multicore else ():
        usage = measurement.explanation.usage.get(line.region)
        if usage and usage.blocks == 1 and not (line.parts or SITE.fullmatch(line.region)):
            line.holder = Holder(
                kind="array", name=line.region, address=usage.address, size=usage.size
            )


def _tried(candidates: Sequence[layouts.Candidate], try_out: Trier) -> list[Advice]:
    points = try_out([Relayout(), *(each.relayout for each in candidates)])
    unchanged, *misses = (counts["D1mr"] + counts["D1mw"] for counts in points)
    if abs(unchanged - candidates[0].advice.misses_now) > TOLERANCE * unchanged:
        raise TargetError("It had other misses than the first.")
    return [
        each.advice.model_copy(update={"misses_predicted": count})
        for each, count in zip(candidates, misses, strict=True)
    ]
