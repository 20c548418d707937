"""The rule `secret`: a second run of each case, under memcheck."""

import signal
import struct
from pathlib import PurePath

from missrate.grading.building.build import PROGRAM, Built
from missrate.grading.building.workshop import OutOfTime, Workshop
from missrate.grading.faults import violation
from missrate.grading.running import guarded
from missrate.grading.setting.task import Task, Trial
from missrate.host.sandbox import ending_signal, put
from missrate.model.errors import ToolError
from missrate.targets.elf import open_elf
from missrate.tools import memcheck, valgrind

MARKED = "marked"
TOOL = "memcheck-amd64-linux"
MOST_LISTED = 4
# checked_call.asm has room for this many.
MOST_SECRETS = 16


def check(shop: Workshop, task: Task, built: Built, trial: Trial) -> None:
    if not (shop.folder / MARKED).exists():
        put(shop.folder, MARKED, _with_secrets(shop, task, built))
        put(shop.folder, TOOL, valgrind.installation().library / TOOL)
    flags = [*memcheck.FLAGS, "--default-suppressions=no"]
    shadows = 3 * task.limits.memory
    outcome = guarded.run_tool(shop, task, trial, "memcheck", flags, {}, MARKED, shadows)
    if ending_signal(outcome.finished) == signal.SIGXCPU:
        raise OutOfTime(
            f"The check of constant time took over {task.limits.seconds:g} s.", "timeout"
        )
    # The same case has just passed under the tracer, so this is no fault of the submission's.
    if "ERROR SUMMARY" not in outcome.log or (outcome.finished.status and not task.any_status):
        raise ToolError(f"Memcheck did not finish: {outcome.finished.last_errors}")
    if leaks := memcheck.parse(outcome.log).leaks:
        places = [f"{leak.kind} at {PurePath(leak.file).name}:{leak.line}" for leak in leaks]
        raise violation(
            f"The code must take constant time, but these depend on "
            f"{' or '.join(task.rules.secret)}: {', '.join(places[:MOST_LISTED])}."
        )


def _with_secrets(shop: Workshop, task: Task, built: Built) -> bytes:
    secrets = [data for data in built.layout.data if data.name in task.rules.secret][:MOST_SECRETS]
    table = b"".join(struct.pack("<QQ", data.low, data.high - data.low) for data in secrets)
    with open_elf(shop.folder / PROGRAM) as elf:
        at = next(elf.address_offsets(built.secrets_table))
    content = shop.read(PROGRAM)
    return content[:at] + table + content[at + len(table) :]
