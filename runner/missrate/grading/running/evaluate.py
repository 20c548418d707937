"""Builds one submission and runs its cases. This is the job that a cluster's workers run too."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import PurePath

from missrate.analysis import timing_model
from missrate.experiment.advice import advise
from missrate.grading.building.build import FUNCTION_STACK, Built, build
from missrate.grading.building.workshop import OutOfTime, Workshop
from missrate.grading.predicting.evaluate import evaluate_predictor
from missrate.grading.running import answers, constant_time, guarded, native, rules
from missrate.grading.running.checker import CheckerError
from missrate.grading.running.twins import twins_for
from missrate.grading.setting.keys import Files
from missrate.grading.setting.task import Evaluation, Outcome, Task, Trial
from missrate.host import files
from missrate.host.sandbox import Sandbox, StarvedError
from missrate.model.errors import TargetError, ToolError
from missrate.model.geometry import Level
from missrate.model.grades import Failure
from missrate.model.multicore import Multicore
from missrate.model.result import Measurement
from missrate.tools import valgrind
from missrate.tools.tracer.multicore import multicore
from missrate.tools.tracer.notices import read_notices
from missrate.tools.tracer.plan import Plan
from missrate.tools.tracer.simulate import Traced, pipe_into_simulator
from missrate.tools.tracer.usage import usage_by_data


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


def _trace(shop: Workshop, task: Task, trial: Trial, plan: Plan) -> Traced:
    def record(pipe: Mapping[int, int]) -> valgrind.Outcome:
        outcome = guarded.run_tool(shop, task, trial, "tracer", plan.tool_flags(), pipe)
        guarded.check_ending(task, outcome)
        return outcome

    partial = ToolError("The trace is incomplete.")
    try:
        return pipe_into_simulator(plan, guarded.caps_of(task).clock_seconds, record, partial)
    except StarvedError as error:
        # A tight loop is recorded far faster than it is simulated.
        if error.reader_seconds < (limit := task.limits.seconds):
            raise
        raise OutOfTime(f"The program was still running after {limit:g} s.", "timeout") from None


def _run(shop: Workshop, task: Task, built: Built, code: rules.Code, trial: Trial) -> Outcome:
    plan = Plan(
        task.machine,
        built.layout,
        explained=_explained(task, trial),
        samples=task.pictures,
        usage=task.advice and trial.scored and not trial.hidden,
        footprint=True,
        executed=True,
        most_instructions=task.limits.instructions,
        prices=timing_model.prices(task.machine) if task.machine.cores else {},
    )

    traced = _trace(shop, task, trial, plan)
    document = traced.findings.document
    executed = document.executed[0].instructions
    used = rules.uses(document.footprint[0].regions, traced.findings.region_names(), built)
    outcome = answers.judged(task.judging, trial, traced.outcome.finished.stdout, shop.sandbox)
    if outcome.failure:
        return outcome
    rules.check_executed(task, built, executed, code.instructions)
    rules.check_memory(task, used)
    rules.check_variables(task, built, code, executed, used)
    if task.rules.secret:
        constant_time.check(shop, task, built, trial)
    named = {*task.only, *task.rules.buffers, *task.rules.read_only}
    outcome.measurement = _measurement(shop, task, trial, traced) if trial.scored else None
    outcome.touched = {name: use.touched for name, use in used.items() if name in named}
    return outcome


def _explained(task: Task, trial: Trial) -> list[Level]:
    """The levels whose causes the rubric scores, and D1 for feedback."""
    if not trial.scored or (trial.hidden and not task.scored_causes):
        return []
    return list(dict.fromkeys(["D1", *task.scored_causes]))


def _multicore(traced: Traced, names: list[str], hidden: bool) -> Multicore:
    threads = read_notices(traced.outcome.log).times("threads")
    found = multicore(traced.findings, threads, names)
    if hidden:
        found.lines, found.data = [], {}
    for line in found.lines:
        for user in line.users:
            user.file = PurePath(user.file).name
    return found


def _measurement(shop: Workshop, task: Task, trial: Trial, traced: Traced) -> Measurement:
    profile = traced.findings.profile()
    measurement = Measurement(
        target="",
        parameters={"case": trial.name},
        machine=task.machine,
        engine="tracer",
        function=" and ".join(task.functions),
        only=list(task.only),
        counts=profile.counts,
    )
    names = ["stack" if name == FUNCTION_STACK else name for name in traced.findings.region_names()]
    if task.machine.cores:
        measurement.multicore = _multicore(traced, names, trial.hidden)
    if trial.hidden:
        return measurement
    measurement.commands = [*shop.commands, traced.outcome.command]
    measurement.functions, measurement.lines = profile.functions, profile.lines
    for function in measurement.functions:
        function.file = PurePath(function.file).name
    for line in measurement.lines:
        line.file = PurePath(line.file).name
    measurement.explanation = traced.findings.explanation(names)
    if (plan := traced.findings.plan).usage:
        measurement.explanation.usage = usage_by_data(traced.findings)
        for usage in measurement.explanation.usage.values():
            usage.file = PurePath(usage.file).name
        advise(
            measurement,
            lambda each: _trace(shop, task, trial, replace(plan, relayouts=each)).findings.points(),
        )
    return measurement
