"""Tries changes of layout in one more run of the program, and then gives the advice."""

from collections.abc import Sequence
from dataclasses import replace

from missrate.analyses.base import Traced
from missrate.analysis.advice import choice, layouts
from missrate.experiment import recording
from missrate.experiment.executor import Executor
from missrate.experiment.subjects import Measured, Subject
from missrate.model.advice import Advice, Relayout
from missrate.model.counts import Counts
from missrate.model.errors import MissrateError
from missrate.model.multicore import Holder
from missrate.model.result import Measurement
from missrate.model.usage import SITE
from missrate.tools.tracer.plan import Plan
from missrate.tools.tracer.plans import LayoutsPlan

# Threads may make a run differ a little from the one before.
TOLERANCE = 0.01
_UNTRIED = "No change of layout was tried, as that takes a second run."


def advise_all(
    measured: Measured, may_run_again: bool, executor: Executor, timeout: float
) -> list[str]:
    """Returns notes. A program's trials share a recording, whatever machines they are for."""
    trials, wanted = [], []
    for subject, measurement in measured:
        if subject.is_own_program and measurement.explanation and measurement.machine:
            trials.append(trial := Trial(measurement))
            if trial.candidates:
                plan = LayoutsPlan(measurement.machine, relayouts=trial.relayouts)
                wanted.append((subject, plan))

    def try_out(subject: Subject, plans: list[Plan]) -> Sequence[Traced | str]:
        if not may_run_again:
            return ["The first changed its folder."] * len(plans)
        try:
            plain = replace(subject, focus=replace(subject.focus, explain=False))
            return recording.record(plain, plans, timeout)
        except MissrateError as error:
            return [str(error)] * len(plans)

    outcomes = iter(recording.shared("Trying cures", try_out, wanted, executor))
    reasons = []
    for trial in trials:
        outcome = next(outcomes) if trial.candidates else ""
        if isinstance(outcome, str):
            trial.advise([])
            reasons.append(outcome)
        else:
            trial.measurement.commands += outcome.measurement.commands[-1:]
            reasons.append(trial.advise(outcome.findings.points()))
    return [f"{_UNTRIED} {reason}" for reason in reasons if reason]


class Trial:
    """The changes of layout that are worth trying for one measurement."""

    def __init__(self, measurement: Measurement) -> None:
        assert measurement.machine
        policies = [level.policy.replacement for level in measurement.machine.levels]
        _add_untyped_holders(measurement)
        self.measurement = measurement
        self.candidates = [] if "opt" in policies else layouts.candidates(measurement)
        # The first changes nothing. It shows whether the program did the same work again.
        self.relayouts = [Relayout(), *(candidate.relayout for candidate in self.candidates)]

    def advise(self, points: Sequence[Counts]) -> str:
        """Gives the measurement its advice. `points` has the counts of each relayout, or nothing if
        none was tried. If they are of no use, returns the reason."""
        tried: list[Advice] = []
        if points:
            unchanged, *misses = (counts["D1mr"] + counts["D1mw"] for counts in points)
            if abs(unchanged - self.candidates[0].advice.misses_now) <= TOLERANCE * unchanged:
                tried = [
                    candidate.advice.model_copy(update={"misses_predicted": count})
                    for candidate, count in zip(self.candidates, misses, strict=True)
                ]
        self.measurement.advice = [*choice.best(self.measurement, tried), *self.measurement.advice]
        return "It had other misses than the first." if points and not tried else ""


def _add_untyped_holders(measurement: Measurement) -> None:
    """Graded code is measured without its types, but its variables' places are known."""
    assert measurement.explanation
    for line in measurement.multicore.lines if measurement.multicore else ():
        usage = measurement.explanation.usage.get(line.region)
        if usage and usage.blocks == 1 and not (line.parts or SITE.fullmatch(line.region)):
            line.holder = Holder(
                kind="array", name=line.region, address=usage.address, size=usage.size
            )
