"""Builds one submission and runs its cases. This is the job that a cluster's workers run too."""

from contextlib import suppress
from pathlib import PurePath

from missrate.analyses.causes.reading import explanation
from missrate.analyses.causes.request import Causes
from missrate.analyses.cores.reading import multicore
from missrate.analyses.cores.request import Cores
from missrate.analyses.executed.reading import executed
from missrate.analyses.executed.request import Executed
from missrate.analyses.footprint.reading import footprint
from missrate.analyses.footprint.request import Footprint
from missrate.analyses.usage.reading import usage_by_data
from missrate.analyses.usage.request import Usage
from missrate.experiment import advice
from missrate.grading.building.build import FUNCTION_STACK, Built, build
from missrate.grading.building.workshop import OutOfTime, Workshop
from missrate.grading.predicting.evaluate import evaluate_predictor
from missrate.grading.running import answers, constant_time, guarded, native, rules
from missrate.grading.running.checker import CheckerError
from missrate.grading.running.twins import twins_for
from missrate.grading.setting.keys import Files
from missrate.grading.setting.task import Evaluation, Outcome, Task, Trial
from missrate.host import files
from missrate.host.sandbox import Sandbox
from missrate.model.errors import MissrateError, TargetError, ToolError
from missrate.model.geometry import Level
from missrate.model.grades import Failure
from missrate.model.multicore import Multicore
from missrate.model.result import Measurement
from missrate.recorders.feeding import feed
from missrate.recorders.protocol import Recording
from missrate.tools.tracer.findings import Findings
from missrate.tools.tracer.notices import read_notices
from missrate.tools.tracer.plan import Plan
from missrate.tools.tracer.plans import LayoutsPlan


def evaluate(task: Task, submitted: Files, sandbox: Sandbox) -> Evaluation:
    """The submission's faults are in the result. Ours are raised."""
    if task.budget_bits:
        return evaluate_predictor(task, submitted, sandbox)
    with files.scratch_folder() as folder:
        shop = Workshop(sandbox, folder)
        try:
            built = build(shop, task, submitted)
            code = rules.read_code(shop, task, built)
        except TargetError as error:
            return Evaluation(unbuilt=_failure(error), repeatable=False)
        if any(trial.measured for trial in task.trials):
            guarded.put_tracer(folder)
        evaluation = Evaluation(code=built.code_digest)

        def attempt(trial: Trial) -> Outcome:
            try:
                if trial.measured:
                    return _run(shop, task, built, code, trial)
                printed = native.run(sandbox, folder, task, trial)
                return answers.judged(task.judging, trial, printed, sandbox)
            except TargetError as error:
                if isinstance(error, OutOfTime) or error.status == "memory":
                    evaluation.repeatable = False
                return Outcome(failure=_failure(error, built.crash_hint))
            except ToolError as error:
                if not trial.hidden or isinstance(error, CheckerError):
                    raise
                raise ToolError("The tools failed on a hidden case.") from None

        for trial in task.trials:
            outcome = evaluation.outcomes[trial.name] = attempt(trial)
            if outcome.failure:
                outcome.failure = answers.in_case(outcome.failure, trial)
                if task.all_or_nothing:
                    return evaluation
        twins = twins_for(task, submitted, sandbox)
        for trial in task.trials:
            outcome = evaluation.outcomes[trial.name]
            if trial.twin and not outcome.failure:
                twin = attempt(twins[trial.name])
                twin.given = answers.given_to(twins[trial.name])
                outcome.twin = None if twin.failure else twin
                if twin.failure:
                    outcome.failure = answers.in_twin(twin.failure, trial, twin.given)
                    if task.all_or_nothing:
                        break
        return evaluation


def _failure(error: TargetError, crash_hint: str = "") -> Failure:
    hint = crash_hint if error.status == "crash" else ""
    return Failure(status=error.status, reason=f"{error} {hint}".rstrip())


def _plan(task: Task, built: Built, trial: Trial) -> Plan:
    levels = _explained(task, trial)
    analyses = [
        *([Causes(levels, samples=task.pictures)] if levels else []),
        *([Cores()] if task.machine.cores else []),
        *([Usage()] if task.advice and trial.scored and not trial.hidden else []),
        Footprint(),
        Executed(),
    ]
    limit = task.limits.instructions
    return Plan(task.machine, built.layout, analyses=analyses, most_instructions=limit)


def _run(shop: Workshop, task: Task, built: Built, code: rules.Code, trial: Trial) -> Outcome:
    recorder = guarded.GuardedRecorder(shop, task, trial)
    recording, (findings,) = feed(recorder, [_plan(task, built, trial)])
    instructions = executed(findings)
    used = rules.uses(footprint(findings), findings.region_names(), built)
    outcome = answers.judged(task.judging, trial, recording.stdout, shop.sandbox)
    if outcome.failure:
        return outcome
    rules.check_executed(task, built, instructions, code.instructions)
    rules.check_memory(task, used)
    rules.check_variables(task, built, code, instructions, used)
    if task.rules.secret:
        constant_time.check(shop, task, built, trial)
    named = {*task.only, *task.rules.buffers, *task.rules.read_only}
    outcome.measurement = _measurement(recorder, recording, findings) if trial.scored else None
    outcome.touched = {name: use.touched for name, use in used.items() if name in named}
    return outcome


def _explained(task: Task, trial: Trial) -> list[Level]:
    """The levels whose causes the rubric scores, and D1 for feedback."""
    if not trial.scored or (trial.hidden and not task.scored_causes):
        return []
    return list(dict.fromkeys(["D1", *task.scored_causes]))


def _multicore(findings: Findings, log: str, names: list[str], hidden: bool) -> Multicore:
    threads = read_notices(log).times("threads")
    found = multicore(findings, threads, names)
    if hidden:
        found.lines, found.data = [], {}
    for line in found.lines:
        for user in line.users:
            user.file = PurePath(user.file).name
    return found


def _measurement(
    recorder: guarded.GuardedRecorder, recording: Recording, findings: Findings
) -> Measurement:
    task, trial, profile = recorder.task, recorder.trial, findings.profile()
    measurement = Measurement(
        target="",
        parameters={"case": trial.name},
        machine=task.machine,
        engine="tracer",
        function=" and ".join(task.functions),
        only=list(task.only),
        counts=profile.counts,
    )
    names = ["stack" if name == FUNCTION_STACK else name for name in findings.region_names()]
    if task.machine.cores:
        measurement.multicore = _multicore(findings, recording.log, names, trial.hidden)
    if trial.hidden:
        return measurement
    measurement.commands = [*recorder.shop.commands, recording.command]
    measurement.functions, measurement.lines = profile.functions, profile.lines
    for function in measurement.functions:
        function.file = PurePath(function.file).name
    for line in measurement.lines:
        line.file = PurePath(line.file).name
    measurement.explanation = explanation(findings, names)
    if task.advice:
        measurement.explanation.usage = usage_by_data(findings)
        for usage in measurement.explanation.usage.values():
            usage.file = PurePath(usage.file).name
        tried, points = advice.Trial(measurement), []
        if tried.candidates:
            plan = LayoutsPlan(
                task.machine,
                findings.plan.layout,
                most_instructions=task.limits.instructions,
                relayouts=tried.relayouts,
            )
            with suppress(MissrateError):
                points = feed(recorder, [plan])[1][0].points()
        tried.advise(points)
    return measurement
