"""Runs the simulator on whatever is sent down a pipe: the Valgrind tool's trace, or a file's."""

import fcntl
import os
import sys
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TypeVar

from missrate.host import files, pool, process
from missrate.host.sandbox import StarvedError
from missrate.model.errors import InputError, MissrateError, ToolError
from missrate.model.own_part import file_of
from missrate.model.program import Layout, Program
from missrate.tools import valgrind
from missrate.tools.tracer import build, own_parts
from missrate.tools.tracer.document import Document
from missrate.tools.tracer.findings import Findings
from missrate.tools.tracer.plan import SAVED_DESCRIPTOR, TRACE_DESCRIPTOR, Plan, watching_flags

PIPE_BYTES = 1 << 20
# Linux's number. A Python that was built against an old C library has no name for it.
_F_SETPIPE_SZ = 1031
_BAD_INPUT, _PARTIAL_TRACE = 2, 3
_GRACE_SECONDS = 60
LARGEST_DOCUMENT = 1 << 28

Fed = TypeVar("Fed")


@dataclass(frozen=True)
class Traced:
    findings: Findings
    outcome: valgrind.Outcome
    command: str


def trace(program: Program, plan: Plan, saved: int | None = None) -> Traced:
    """`saved` is a descriptor for the plan's saved trace."""
    library = build.library(program.bits)
    program = on_cores(program) if plan.machine.cores else program
    with files.scratch_folder() as scratch:
        return pipe_into_simulator(
            plan,
            program.timeout,
            lambda pipe: valgrind.run(
                program, "tracer", plan.tool_flags(), scratch, library=library, lend=pipe
            ),
            valgrind.replaced_itself(),
            saved,
        )


def on_cores(program: Program) -> Program:
    """OpenMP's threads would spin while they wait, and that would be counted as their work."""
    if program.bits != 64:
        raise InputError("--cores needs a 64-bit program. Leave out --arch 32.")
    is_set = any(name in ("OMP_WAIT_POLICY", "GOMP_SPINCOUNT") for name, _ in program.environment)
    if is_set or (program.static and b"OMP_WAIT_POLICY" not in program.executable.read_bytes()):
        return program
    return replace(program, environment=(*program.environment, ("OMP_WAIT_POLICY", "passive")))


def watch(program: Program, layout: Layout) -> valgrind.Outcome:
    """Runs the tool alone, for what its log says of the program."""
    library = build.library(program.bits)
    with files.scratch_folder() as scratch:
        return valgrind.run(program, "tracer", watching_flags(layout), scratch, library=library)


def pipe_into_simulator(
    plan: Plan,
    timeout: float,
    record: Callable[[Mapping[int, int]], valgrind.Outcome],
    if_partial: MissrateError,
    saved: int | None = None,
) -> Traced:
    """`record` starts the tool with the pipe lent to it. The simulator runs apart from
    it, where the traced program can reach neither its counters nor its files."""
    outcome, findings = simulate(
        plan, timeout + _GRACE_SECONDS, lambda pipe: record({TRACE_DESCRIPTOR: pipe}), saved
    )
    if findings is None:
        raise if_partial
    command = f"{outcome.command} {TRACE_DESCRIPTOR}>&1 >program.out | {simulator_command(plan)}"
    return Traced(findings, outcome, command)


def simulator_command(plan: Plan) -> process.Command:
    return process.Command([str(build.simulator()), *plan.simulator_words()])


def simulate(
    plan: Plan, timeout: float, feed: Callable[[int], Fed], saved: int | None = None
) -> tuple[Fed, Findings | None]:
    """`feed` writes to the descriptor that it is given. A partial trace has no findings."""
    command = simulator_command(plan)
    reading, writing = os.pipe()
    # Refused once a user has many large pipes; a small one is only slower.
    with suppress(PermissionError):
        fcntl.fcntl(writing, _F_SETPIPE_SZ, PIPE_BYTES)

    def run_simulator() -> process.Finished:
        lent = {0: reading} | ({} if saved is None else {SAVED_DESCRIPTOR: saved})
        with os.fdopen(reading, "rb"):
            return process.run(command, timeout=timeout, keep=LARGEST_DOCUMENT, lend=lent)

    with pool.Pool(1) as threads:
        simulating = threads.submit(run_simulator)
        try:
            with os.fdopen(writing, "wb"):
                fed = feed(writing)
        except (MissrateError, BrokenPipeError) as error:
            # The feeder may only have noticed that the simulator had stopped.
            _check(plan, simulated := pool.result(simulating))
            if isinstance(error, StarvedError):
                error.reader_seconds = simulated.cpu_seconds
            raise
        simulated = pool.result(simulating)
    _check(plan, simulated)
    if plan.own_parts and simulated.errors:
        # What a part printed is for its author, who is debugging it.
        sys.stderr.write(f"{simulated.errors}\n")
    if simulated.status == _PARTIAL_TRACE:
        return fed, None
    return fed, Findings(plan, Document.model_validate_json(simulated.text))


def _check(plan: Plan, simulated: process.Finished) -> None:
    if simulated.status == own_parts.FAILED:
        raise own_parts.failure(plan.own_parts, simulated.errors)
    if -simulated.status in own_parts.CRASHES and plan.own_parts:
        names = " or ".join(map(file_of, plan.own_parts.values()))
        raise InputError(
            f"The simulator crashed. Look in {names} for a write through a bad pointer."
        )
    check_simulator(simulated)


def check_simulator(simulated: process.Finished) -> None:
    said = simulated.errors.removeprefix("simulate: ")
    if simulated.status == _BAD_INPUT:
        raise InputError(f"{said}.")
    if simulated.timed_out:
        raise ToolError("The cache simulator ran out of time. Raise --timeout.")
    if simulated.status not in (0, _PARTIAL_TRACE):
        raise ToolError(f"The cache simulator failed: {said or f'status {simulated.status}'}.")
