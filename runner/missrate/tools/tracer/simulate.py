"""Runs the simulator on a stream, and reads its answer or its failure."""

import sys

from missrate.host import process
from missrate.model.errors import InputError, ToolError
from missrate.model.own_part import file_of
from missrate.tools.tracer import build, own_parts
from missrate.tools.tracer.document import Document
from missrate.tools.tracer.findings import Findings
from missrate.tools.tracer.plan import Plan

BAD_INPUT, PARTIAL_TRACE = 2, 3
LARGEST_DOCUMENT = 1 << 28


def simulator_command(plan: Plan) -> process.Command:
    return process.Command([str(build.simulator()), *plan.simulator_words()])


def run(plan: Plan, stream: int, timeout: float) -> process.Finished:
    lent = {0: stream, **plan.descriptors}
    return process.run(simulator_command(plan), timeout=timeout, keep=LARGEST_DOCUMENT, lend=lent)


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


def findings(plan: Plan, simulated: process.Finished) -> Findings:
    if plan.own_parts and simulated.errors:
        # What a part printed is for its author, who is debugging it.
        sys.stderr.write(f"{simulated.errors}\n")
    return Findings(plan, Document.model_validate_json(simulated.text))
