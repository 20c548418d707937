"""The simulator's command, and the error that tells how it failed."""

from missrate.host import process
from missrate.model.errors import InputError, ToolError
from missrate.model.own_part import file_of
from missrate.tools.tracer import build, own_parts
from missrate.tools.tracer.plan import Plan

BAD_INPUT, PARTIAL_TRACE = 2, 3


def simulator_command(plan: Plan) -> process.Command:
    return process.Command([str(build.simulator()), *plan.simulator_words()])


def check(simulated: process.Finished, plan: Plan | None = None) -> None:
    parts = plan.own_parts if plan else {}
    if simulated.status == own_parts.FAILED:
        raise own_parts.failure(parts, simulated.errors)
    if -simulated.status in own_parts.CRASHES and parts:
        names = " or ".join(map(file_of, parts.values()))
        raise InputError(
            f"The simulator crashed. Look in {names} for a write through a bad pointer."
        )
    said = simulated.errors.removeprefix("simulate: ")
    if simulated.status == BAD_INPUT:
        raise InputError(f"{said}.")
    if simulated.timed_out:
        raise ToolError("The cache simulator ran out of time. Raise --timeout.")
    if simulated.status not in (0, PARTIAL_TRACE):
        raise ToolError(f"The cache simulator failed: {said or f'status {simulated.status}'}.")
