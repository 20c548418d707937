"""Tries changes of layout in one more run of the program, and then gives the advice."""

from dataclasses import replace

from missrate.analysis.advice import choice, layouts
from missrate.experiment.simulation import traced
from missrate.experiment.subjects import Subject
from missrate.model.advice import Advice, Relayout
from missrate.model.errors import MissrateError
from missrate.model.result import Measurement
from missrate.tools.tracer.plan import Plan

# Threads may make a run differ a little from the one before.
TOLERANCE = 0.01
_UNTRIED = "No change of layout was tried"


def advise(subject: Subject, measurement: Measurement, may_run_again: bool, timeout: float) -> str:
    """Returns a note, if any is due."""
    if not (subject.is_own_program and measurement.explanation and measurement.machine):
        return ""
    candidates = layouts.candidates(measurement)
    tried: list[Advice] = []
    note = ""
    if any(level.policy.replacement == "opt" for level in measurement.machine.levels):
        candidates = []
    if candidates and not may_run_again:
        note = f"{_UNTRIED}: that takes another run, and this one changed its folder."
    elif candidates:
        try:
            tried = _tried(subject, measurement, candidates, timeout)
        except MissrateError as error:
            note = f"{_UNTRIED}: the second run failed. {error}"
        else:
            note = "" if tried else f"{_UNTRIED}: a second run of the program had other misses."
    measurement.advice = choice.best(measurement, tried)
    return note


def _tried(
    subject: Subject, measurement: Measurement, candidates: list[layouts.Candidate], timeout: float
) -> list[Advice]:
    assert measurement.machine
    plan = Plan(
        measurement.machine, relayouts=[Relayout(), *(each.relayout for each in candidates)]
    )
    again, findings = traced(
        replace(subject, focus=replace(subject.focus, explain=False)), plan, timeout
    )
    unchanged, *misses = (counts["D1mr"] + counts["D1mw"] for counts in findings.points())
    if abs(unchanged - candidates[0].advice.misses_now) > TOLERANCE * unchanged:
        return []
    measurement.commands += again.commands[-1:]
    return [
        each.advice.model_copy(update={"misses_predicted": count})
        for each, count in zip(candidates, misses, strict=True)
    ]
