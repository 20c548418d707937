"""Records a subject as seldom as can be: the plans that can share a recording do so."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TypeVar

from missrate.analyses.base import Traced
from missrate.analyses.executed.request import Executed
from missrate.analysis.grouping import grouped
from missrate.experiment.executor import Executor
from missrate.experiment.prepared import prepare
from missrate.experiment.subjects import Subject
from missrate.model.machine import Machine
from missrate.model.result import Measurement
from missrate.recorders.feeding import feed, simulator_command
from missrate.recorders.program import ProgramRecorder
from missrate.recorders.protocol import Recording
from missrate.tools.tracer.findings import Findings
from missrate.tools.tracer.notices import Notices, read_notices
from missrate.tools.tracer.plan import Plan
from missrate.tools.valgrind import EXACT_FLAGS

# They are all in memory at once.
MOST_SIMULATORS = 8

Done = TypeVar("Done")
Recorded = tuple[Measurement, Recording, list[Findings], Notices]


def shared(
    stage: str,
    work: Callable[[Subject, list[Plan]], Sequence[Done]],
    wanted: Sequence[tuple[Subject, Plan]],
    executor: Executor,
) -> list[Done]:
    """Calls `work` once for each recording, with the plans that share it. Returns what it gave for
    each plan, in the order of `wanted`.

    Two subjects never share one: they are other programs, or the recorder counts other functions
    in them. Nor do machines with other numbers of cores, since the recorder takes the threads'
    turns.
    """
    alike = grouped(
        ((subject, plan.machine.cores), at) for at, (subject, plan) in enumerate(wanted)
    )
    batches = [
        indexes[start : start + MOST_SIMULATORS]
        for indexes in alike.values()
        for start in range(0, len(indexes), MOST_SIMULATORS)
    ]

    def carry_out(batch: list[int]) -> list[tuple[int, Done]]:
        subject, plans = wanted[batch[0]][0], [wanted[index][1] for index in batch]
        return list(zip(batch, work(subject, plans), strict=True))

    done = dict(pair for pairs in executor.map(stage, carry_out, batches) for pair in pairs)
    return [done[index] for index in range(len(wanted))]


def record(subject: Subject, plans: Sequence[Plan], timeout: float) -> list[Traced]:
    """Makes one recording. Each plan gets the subject's layout or format, and `timeout` seconds:
    the simulators may have to take turns on one core. The measurements have no counts yet."""
    make = _replay if subject.trace else _run
    start, recording, found, notices = make(subject, plans, timeout * len(plans))
    traced = []
    for findings in found:
        plan, measurement = findings.plan, start.model_copy(deep=True)
        measurement.machine, measurement.engine = plan.machine, "tracer"
        simulator = simulator_command(plan)
        measurement.commands.append(f"{recording.command}{recording.redirection} | {simulator}")
        if subject.trace:
            measurement.trace, measurement.caveats = plan.source, subject.trace.caveats(findings)
        else:
            measurement.caveats = notices.caveats(plan.machine, subject.focus.function)
        traced.append(Traced(measurement, findings, notices))
    return traced


def watch(subject: Subject, timeout: float) -> None:
    """Runs a program only for what the recorder sees of it, and adds that to `subject.seen`."""
    if subject.models_loop:
        record(subject, [Plan(Machine())], timeout)
    else:
        recorder = ProgramRecorder(prepare(subject.variant, timeout).program)
        subject.seen.notices.append(read_notices(recorder.record(EXACT_FLAGS, None).log))


def _replay(subject: Subject, plans: Sequence[Plan], seconds: float) -> Recorded:
    assert subject.trace
    plans = [replace(plan, source=subject.trace.format) for plan in plans]
    recording, found = feed(replace(subject.trace, seconds=seconds), plans)
    return subject.variant.measurement(), recording, found, Notices({})


def _run(subject: Subject, plans: Sequence[Plan], seconds: float) -> Recorded:
    ready, has_cores = prepare(subject.variant, seconds), bool(plans[0].machine.cores)
    finds_loop = subject.models_loop and not (has_cores or subject.seen.loop_findings)
    layout = subject.focus.layout(ready, names_data=has_cores or finds_loop)
    layout = replace(layout, zeroings=subject.seen.zeroings)
    # Otherwise the tracer places each cost just where cachegrind does.
    names = subject.is_own_program and bool(plans[0].wants_names or layout.chosen_sites)
    asked, plans = plans, [replace(plan, layout=layout, better_names=names) for plan in plans]
    if finds_loop:
        plans[0] = replace(plans[0], analyses=[*plans[0].analyses, Executed()])
    recording, found = feed(ProgramRecorder(ready.program, has_cores), plans)
    start, notices = ready.checked(recording.stdout, []), read_notices(recording.log)
    if notices.times("zeroed-late") and not layout.zeroings:
        # Counts that have reached the simulator cannot be taken back.
        subject.seen.zeroings = notices.times("zeroed-late")
        return _run(subject, asked, seconds)
    if subject.focus.needs():
        subject.focus.check_found(ready, layout, notices, found[0].document.later_regions)
    subject.seen.notices.append(notices)
    if finds_loop:
        subject.seen.loop_findings = found[0]
    return start, recording, found, notices
