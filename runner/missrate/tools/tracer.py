"""Runs a program under our Valgrind tool, piped into the simulator."""

import fcntl
import json
import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from missrate.host import files, process
from missrate.model.counts import Counts
from missrate.model.errors import MissrateError, ToolError
from missrate.model.program import Program
from missrate.tools import tracer_build, valgrind
from missrate.tools.cachegrind_file import LARGEST_PROFILE, Profile, parse_profile
from missrate.tools.tracer_plan import TRACE_DESCRIPTOR, Plan

PIPE_BYTES = 1 << 20
_PARTIAL_TRACE = 3
_GRACE_SECONDS = 60


@dataclass(frozen=True)
class Traced:
    printed: dict[str, Any]
    profile: Profile
    outcome: valgrind.Outcome
    command: str

    def points(self) -> list[Counts]:
        return [{"Ir": self.printed["instructions"], **each} for each in self.printed["points"]]


def trace(program: Program, plan: Plan) -> Traced:
    library = tracer_build.library(program.bits)
    with files.scratch_folder() as scratch:
        return pipe_into_simulator(
            plan,
            program.timeout,
            lambda pipe: valgrind.run(
                program, "tracer", plan.tool_flags(), scratch, library=library, lend=pipe
            ),
            valgrind.replaced_itself(),
        )


def pipe_into_simulator(
    plan: Plan,
    timeout: float,
    record: Callable[[Mapping[int, int]], valgrind.Outcome],
    if_partial: MissrateError,
) -> Traced:
    """`record` starts the tool with the pipe lent to it. The simulator runs apart from
    it, where the traced program can reach neither its counters nor its files."""
    argv = [str(tracer_build.simulator()), *plan.simulator_words()]
    with files.scratch_folder() as private, ThreadPoolExecutor(1) as pool:
        out = private / "cachegrind.out"
        reading, writing = os.pipe()
        # Refused once a user has many large pipes; a small one is only slower.
        with suppress(PermissionError):
            fcntl.fcntl(writing, fcntl.F_SETPIPE_SZ, PIPE_BYTES)
        simulating = pool.submit(_simulate, [*argv, f"profile={out}"], reading, timeout)
        try:
            with os.fdopen(writing, "wb"):
                outcome = record({TRACE_DESCRIPTOR: writing})
        except ToolError:
            _check_simulator(simulating.result())
            raise
        simulated = simulating.result()
        _check_simulator(simulated)
        if simulated.status == _PARTIAL_TRACE:
            raise if_partial
        profile = Profile({}) if plan.points else _read_profile(out)
    simulate = process.Command([*argv, "profile=cachegrind.out"])
    command = f"{outcome.command} {TRACE_DESCRIPTOR}>&1 >program.out | {simulate}"
    return Traced(json.loads(simulated.stdout), profile, outcome, command)


def _simulate(argv: list[str], reading: int, timeout: float) -> process.Finished:
    with os.fdopen(reading, "rb"):
        return process.run(
            process.Command(argv), timeout=timeout + _GRACE_SECONDS, keep=1 << 27, lend={0: reading}
        )


def _check_simulator(simulated: process.Finished) -> None:
    if simulated.status not in (0, _PARTIAL_TRACE):
        cause = "it ran out of time" if simulated.timed_out else simulated.errors
        raise ToolError(f"The cache simulator failed: {cause or f'status {simulated.status}'}.")


def _read_profile(path: Path) -> Profile:
    return parse_profile(files.read_bytes(path, LARGEST_PROFILE), "the tracer's profile")
