"""Builds one submission and runs its cases. This is the job that a cluster's workers run too."""

from collections.abc import Mapping
from pathlib import PurePath

from missrate.grading import answers, constant_time, guarded, rules
from missrate.grading.build import FUNCTION_STACK, Built, build
from missrate.grading.task import Evaluation, Files, Outcome, Task, Trial
from missrate.grading.workshop import OutOfTime, Workshop
from missrate.host import files
from missrate.host.sandbox import Sandbox, put
from missrate.model.errors import TargetError, ToolError
from missrate.model.explanation import Samples
from missrate.model.grades import Failure
from missrate.model.program import Instruction
from missrate.model.result import Measurement
from missrate.tools import tracer, tracer_build, valgrind
from missrate.tools.tracer_plan import Plan, read_explanation

TOOL = "tracer-amd64-linux"


def evaluate(task: Task, submitted: Files, sandbox: Sandbox) -> Evaluation:
    """The submission's faults are in the result. Ours are raised."""
    with files.scratch_folder() as folder:
        shop = Workshop(sandbox, folder)
        try:
            built = build(shop, task, submitted)
            listing = rules.disassemble(shop, built) if task.rules.forbidden_instructions else {}
        except TargetError as error:
            return Evaluation(unbuilt=_failure(error), repeatable=not isinstance(error, OutOfTime))
        put(folder, TOOL, tracer_build.library(64) / TOOL)
        evaluation = Evaluation(code=built.code_digest)
        for trial in task.trials:
            try:
                outcome = _run(shop, task, built, listing, trial)
            except TargetError as error:
                outcome = Outcome(failure=_failure(error))
                evaluation.repeatable &= not isinstance(error, OutOfTime)
            except ToolError:
                if not trial.hidden:
                    raise
                raise ToolError("The tools failed on a hidden case.") from None
            evaluation.outcomes[trial.name] = outcome
            if outcome.failure:
                outcome.failure = answers.in_case(outcome.failure, trial)
                if task.all_or_nothing:
                    break
        return evaluation


def _failure(error: TargetError) -> Failure:
    return Failure(status=error.status, reason=str(error))


def _run(
    shop: Workshop, task: Task, built: Built, listing: dict[int, Instruction], trial: Trial
) -> Outcome:
    plan = Plan(
        task.machine,
        built.layout,
        explain=trial.scored,
        footprint=True,
        addresses=True,
        most_instructions=task.limits.instructions,
    )

    def record(pipe: Mapping[int, int]) -> valgrind.Outcome:
        outcome = guarded.run_tool(shop, task, trial, "tracer", plan.tool_flags(), pipe)
        guarded.check_ending(task, outcome)
        return outcome

    partial = ToolError("The trace is incomplete.")
    traced = tracer.pipe_into_simulator(plan, task.limits.seconds, record, partial)
    used = rules.uses(traced.printed["footprint"], plan.region_names(), built)
    printed = traced.outcome.finished.stdout
    if trial.expected is not None and (
        wrong := answers.difference(printed, trial.expected, task.exact_output)
    ):
        return Outcome(failure=wrong)
    rules.check_executed(task, built, traced.printed["addresses"], listing)
    rules.check_memory(task, used)
    if task.rules.secret:
        constant_time.check(shop, task, built, trial)
    named = {*task.only, *task.rules.buffers, *task.rules.read_only}
    return Outcome(
        measurement=_measurement(shop, task, trial, plan, traced) if trial.scored else None,
        touched={name: use.touched for name, use in used.items() if name in named},
        printed=printed.decode("latin-1") if trial.expected is None else "",
    )


def _measurement(
    shop: Workshop, task: Task, trial: Trial, plan: Plan, traced: tracer.Traced
) -> Measurement:
    measurement = Measurement(
        target="",
        parameters={"case": trial.name},
        machine=task.machine,
        engine="tracer",
        function=" and ".join(task.functions),
        only=list(task.only),
        counts=traced.profile.counts,
    )
    if trial.hidden:
        return measurement
    measurement.commands = [*shop.commands, traced.outcome.command]
    measurement.functions, measurement.lines = traced.profile.functions, traced.profile.lines
    for function in measurement.functions:
        function.file = PurePath(function.file).name
    for line in measurement.lines:
        line.file = PurePath(line.file).name
    names = ["stack" if name == FUNCTION_STACK else name for name in plan.region_names()]
    measurement.explanation = read_explanation(traced.printed, plan, names)
    if not task.pictures:
        measurement.explanation.samples = Samples()
    return measurement
