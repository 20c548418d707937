"""Runs a built submission under a Valgrind tool in the sandbox, and says how it ended."""

import os
import re
import signal
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from missrate.grading import faults
from missrate.grading.building.build import PROGRAM
from missrate.grading.building.workshop import STACK_BYTES, OutOfTime, Workshop
from missrate.grading.running import case_folder
from missrate.grading.setting.task import Task, Trial
from missrate.host import process
from missrate.host.sandbox import (
    FROM_OUTSIDE,
    Caps,
    StarvedError,
    check_memory_granted,
    ending_signal,
    put,
)
from missrate.model.errors import MissrateError, TargetError, ToolError
from missrate.model.units import format_bytes
from missrate.recorders.program import recording_of
from missrate.recorders.protocol import GRACE_SECONDS, Recording
from missrate.tools import valgrind
from missrate.tools.tracer import build as tracer_build
from missrate.tools.tracer.plan import TRACE_DESCRIPTOR

_TRACER = "tracer-amd64-linux"
LOG_DESCRIPTOR = 6
LARGEST_LOG = 1 << 22
_SLACK = 1 << 20
VALGRIND_MEMORY = 192 << 20
# Address space that malloc reserves for each thread that calls it, and hardly uses.
_THREAD_HEAP = 64 << 20
_MOST_THREAD_HEAPS = 8

_ACTS = {
    "read its input": (0, 8, 19),
    "write to a file other than standard output": (1, 20),
    "close a file other than its standard input and output": (3,),
    "open or change a file": (2, 4, 21, 82, 83, 85, 86, 87, 88, 90, 257, 263, 266, 268),
    "make memory executable or map a file": (9, 10),
    "wait": (7, 23, 34, 35, 128, 130, 202, 230, 232, 270, 271, 281),
    "choose a thread's core": (203,),
    "use the network": (41, 42),
    "start a process or a thread": (56, 57, 58, 435),
    "run another program": (59, 322),
    "end the program instead of returning": (60, 231),
}


def _heaps(task: Task) -> int:
    """One for the first thread, and one for each core."""
    return 1 + min(task.machine.cores or 0, _MOST_THREAD_HEAPS)


def caps_of(task: Task, more_memory: int = 0) -> Caps:
    limits = task.limits
    memory = limits.memory + VALGRIND_MEMORY + more_memory
    stack = 0
    if cores := task.machine.cores:
        stack = STACK_BYTES
        memory += cores * STACK_BYTES + _heaps(task) * _THREAD_HEAP
    return Caps(
        limits.seconds,
        memory,
        limits.output,
        file_size=limits.files if task.uses_files else LARGEST_LOG,
        runs_code=True,
        stack=stack,
        sees_system=False,
        # One huge file meets its own limit first, which tells the cause.
        room=limits.files + _SLACK if task.uses_files else 0,
    )


def put_tracer(folder: Path) -> None:
    put(folder, _TRACER, tracer_build.library(64) / _TRACER)


@dataclass(frozen=True)
class GuardedRecorder:
    """Records one case of a submission in the sandbox. Its folder needs `put_tracer` first."""

    shop: Workshop
    task: Task
    trial: Trial

    @property
    def seconds(self) -> float:
        return caps_of(self.task).clock_seconds + GRACE_SECONDS

    def record(self, flags: Sequence[str], stream: int) -> Recording:
        lent = {TRACE_DESCRIPTOR: stream}
        outcome = run_tool(self.shop, self.task, self.trial, "tracer", flags, lent)
        check_ending(self.task, outcome)
        return recording_of(outcome)

    def reworded(self, error: MissrateError) -> MissrateError:
        # A tight loop is recorded far faster than it is simulated.
        limit = self.task.limits.seconds
        if isinstance(error, StarvedError) and error.reader_seconds >= limit:
            return OutOfTime(f"The program was still running after {limit:g} s.", "timeout")
        return error


def run_tool(
    shop: Workshop,
    task: Task,
    trial: Trial,
    tool: str,
    tool_flags: Sequence[str],
    lend: Mapping[int, int],
    program: str = PROGRAM,
    more_memory: int = 0,
) -> valgrind.Outcome:
    """The tool is a copy in the folder and starts without Valgrind's launcher, so that the
    sandbox need show nothing of the installation."""
    argv = [f"./{tool}-amd64-linux", f"--tool={tool}", *valgrind.COMMON_FLAGS]
    argv += [f"--log-fd={LOG_DESCRIPTOR}", f"--main-stacksize={STACK_BYTES}", *tool_flags]
    # Tables for 500 threads and 700 MB of code take time to set up.
    argv += [] if task.machine.cores else ["--max-threads=4", "--num-transtab-sectors=4"]
    argv += ["--files=yes"] if task.uses_files and tool == "tracer" else []
    argv += [f"./{program}", *trial.arguments]
    caps = caps_of(task, more_memory)
    env = {"VALGRIND_LIB": ".", "VALGRIND_LAUNCHER": "valgrind"}
    if task.machine.cores:
        env["MALLOC_ARENA_MAX"] = str(_heaps(task))
    if task.has_openmp:
        # Its threads would spin while they wait, and that would be counted as their work.
        env["OMP_WAIT_POLICY"] = "passive"
    with (
        case_folder.for_case(shop.folder, [f"{tool}-amd64-linux", program], task, trial) as folder,
        os.fdopen(process.memory_file(), "rb") as log,
    ):
        lent = {**lend, **folder.lent, LOG_DESCRIPTOR: log.fileno()}
        finished = shop.sandbox.run(argv, folder.path, caps, env=env, stdin=trial.stdin, lend=lent)
        log.seek(0)
        text = valgrind.log_text(log.read(LARGEST_LOG))
    return valgrind.Outcome(str(process.Command(argv, env)), finished, text)


def check_ending(task: Task, outcome: valgrind.Outcome) -> None:
    """Raises TargetError only for what the submission is seen to have done."""
    finished, log, limits = outcome.finished, outcome.log, task.limits
    if "tracer: guarding" not in log:
        raise ToolError(f"Valgrind did not start: {finished.errors or log or 'no message'}")
    check_output(task, finished)
    killed_by = 0 if "tracer: exiting" in log else ending_signal(finished)
    if killed_by == signal.SIGXCPU:
        raise OutOfTime(f"The program was still running after {limits.seconds:g} s.", "timeout")
    if refused := re.search(r"tracer: refused ([a-z ]+) (\d+)", log):
        raise _refusal(refused[1], int(refused[2]), valgrind.where(log[refused.end() :]))
    if refused := re.search(r"(?m)^tracer: cannot schedule (.*)", log):
        place = valgrind.where(log[refused.end() :])
        raise faults.forbidden(f"The code{place} uses {refused[1]}. That is not allowed.")
    check_files(task, killed_by)
    check_registers(finished)
    ending = valgrind.classify(finished, log, killed_by)
    if ending.kind == "unsupported-instruction":
        raise TargetError(ending.detail, ending.kind)
    if ending.kind == "threads":
        raise TargetError(ending.detail, "deadlock")
    denied = "tracer: denied memory" in log and finished.status and not task.any_status
    if denied or re.search(r"(?i)Valgrind's memory management: out of memory", log):
        check_memory_granted(caps_of(task).memory)
        limit = format_bytes(limits.memory)
        raise TargetError(f"The program used up its {limit} of memory.", "memory")
    if killed_by in FROM_OUTSIDE:
        raise ToolError("The program was killed from outside, perhaps for lack of memory.")
    if stopped := re.search(r"the simulator stopped.*", log):
        raise ToolError(f"Valgrind gave up: {stopped[0]}")
    if ending.kind == "gave-up":
        raise ToolError(f"Valgrind gave up: {ending.detail.splitlines()[0]}")
    if ending.kind == "crash":
        raise TargetError(ending.detail, "crash")
    if ending.kind == "status" and not task.any_status:
        raise wrong_status(finished.status, finished)


def wrong_status(status: int, finished: process.Finished) -> TargetError:
    said = f" It said: {finished.last_errors}" if finished.errors else ""
    return TargetError(
        f"The program ended with status {status}, and must end with 0: `main` has to be an "
        f"`int main` that returns 0.{said}",
        "crash",
    )


def check_output(task: Task, finished: process.Finished) -> None:
    if finished.flooded:
        limit = format_bytes(task.limits.output)
        raise TargetError(f"The program printed more than the limit of {limit}.", "output-limit")


def check_files(task: Task, killed_by: int) -> None:
    if task.uses_files and killed_by == signal.SIGXFSZ:
        limit = format_bytes(task.limits.files)
        raise TargetError(f"The program wrote more than {limit} to a file.", "output-limit")


def check_registers(finished: process.Finished) -> None:
    if clobbered := re.findall(r"missrate: clobbered (r\w\w)\b", finished.errors):
        raise faults.violation(
            f"The function changes {' and '.join(reversed(clobbered[:6]))}, which the caller "
            "relies on. Callee-saved registers (rbx, rbp, r12 to r15) must be pushed on entry and "
            "popped before `ret`."
        )


def _refusal(what: str, number: int, place: str) -> TargetError:
    if what == "instruction":
        return TargetError(
            f"The program was still running{place} after {number:,} instructions, which is the "
            "limit. Look for an endless loop.",
            "timeout",
        )
    if what == "sleep":
        return TargetError(
            f"The program had slept or waited for over {number:,} s of simulated time{place}, "
            "which is the limit. Look for a wait that never ends.",
            "timeout",
        )
    if what == "special file":
        return faults.forbidden(f"The code opens a pipe or a file of /proc{place}.")
    if what == "client request":
        return faults.forbidden("The code makes a Valgrind client request.")
    act = next((act for act, numbers in _ACTS.items() if number in numbers), "ask the kernel")
    call = f"`{name}` ({number})" if (name := _call_names().get(number)) else number
    return faults.forbidden(
        f"The code tries to {act}{place}: system call {call} is not allowed here."
    )


@cache
def _call_names() -> dict[int, str]:
    """From the kernel's headers, which the guard is built with."""
    command = process.Command(["gcc", "-E", "-dM", "-x", "c", "-"])
    macros = process.run(command, stdin=b"#include <asm/unistd.h>\n").text
    return {int(number): name for name, number in re.findall(r"__NR_(\w+) (\d+)\n", macros)}
