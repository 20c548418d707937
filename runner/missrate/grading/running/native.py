"""Runs a program in the sandbox without Valgrind, where only its answer is needed."""

import os
import signal
from dataclasses import replace
from pathlib import Path

from missrate.grading.building.build import PROGRAM
from missrate.grading.building.workshop import STACK_BYTES, OutOfTime
from missrate.grading.running import case_folder, guarded
from missrate.grading.setting.task import Task, Trial
from missrate.host import process
from missrate.host.sandbox import FROM_OUTSIDE, Sandbox, check_memory_granted
from missrate.model.errors import TargetError, ToolError
from missrate.model.units import format_bytes
from missrate.targets import elf

_REPORT_DESCRIPTOR = 6
# For the program's own code and stack, which the limit on memory does not mean.
_OVERHEAD = 2 * STACK_BYTES + (16 << 20)


def run(sandbox: Sandbox, built: Path, task: Task, trial: Trial) -> bytes:
    """What it printed. Raises TargetError only for what the program is seen to have done."""
    caps = replace(
        guarded.caps_of(task),
        memory=task.limits.memory + _OVERHEAD,
        stack=STACK_BYTES,
        sees_system=task.uses_files and not elf.inspect(built / PROGRAM).static,
    )
    check_memory_granted(caps.memory)
    with (
        case_folder.for_case(built, [PROGRAM], task, trial) as folder,
        os.fdopen(process.memory_file(), "rb") as report,
    ):
        finished = sandbox.run(
            [f"./{PROGRAM}", *trial.arguments],
            folder.path,
            caps,
            env={},
            stdin=trial.stdin,
            lend={**folder.lent, _REPORT_DESCRIPTOR: report.fileno()},
            report=_REPORT_DESCRIPTOR,
            tools=task.programs(),
        )
        report.seek(0)
        ending = report.read().split()
    guarded.check_output(task, finished)
    if len(ending) != 2:
        raise ToolError("The program was not started, or was killed from outside.")
    _check_ending(task, finished, os.waitstatus_to_exitcode(int(ending[0])), int(ending[1]) / 1e6)
    return finished.stdout


def _check_ending(task: Task, finished: process.Finished, status: int, seconds: float) -> None:
    limits = task.limits
    if status == -signal.SIGXCPU or (status == -signal.SIGKILL and seconds >= limits.seconds):
        raise OutOfTime(f"The program was still running after {limits.seconds:g} s.", "timeout")
    if -status in FROM_OUTSIDE:
        raise ToolError("The program was killed from outside, perhaps for lack of memory.")
    guarded.check_files(task, -status)
    guarded.check_registers(finished)
    said = f" It said: {finished.last_errors}" if finished.errors else ""
    if status < 0 and "std::bad_alloc" in finished.errors:
        memory = format_bytes(limits.memory)
        raise TargetError(f"The program used up its {memory} of memory.", "memory")
    if status < 0:
        cause = signal.strsignal(-status)
        raise TargetError(f"The program crashed with signal {-status}: {cause}.{said}", "crash")
    if status and not task.any_status:
        raise guarded.wrong_status(status, finished)
