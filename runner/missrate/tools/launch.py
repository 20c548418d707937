"""Starts a program the same way everywhere.

A program's stack begins where its path and its environment end, so both are fixed here. Valgrind's
folder, the program and its libraries are named through open descriptors, which reads the same for
every user and leaves the working folder alone.
"""

import os
import shlex
import shutil
from collections import Counter
from collections.abc import Callable, Mapping
from contextvars import ContextVar
from functools import wraps
from pathlib import Path
from typing import ParamSpec

from missrate.host import process
from missrate.host.family import Family
from missrate.model.errors import InputError
from missrate.model.partial import attempt, concluded
from missrate.model.program import LIBRARIES_DESCRIPTOR, Program
from missrate.model.result import Result

VALGRIND_DESCRIPTOR = 8
PROGRAM_DESCRIPTOR = 9
PAGE_BYTES = 4096
PADDING = "STACK_PADDING"
# The stack holds the program's path and Valgrind's twice each. Together they have this length.
_BOTH_PATHS = len("/proc/self/fd/8/proc/self/fd/9")
_started: ContextVar[list[str]] = ContextVar("started")

Arguments = ParamSpec("Arguments")


def counting_starts(measure: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Makes `measure` note in its result how often each tool started a program meanwhile."""

    @wraps(measure)
    def counted(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Result:
        tools: list[str] = []
        token = _started.set(tools)
        try:
            result, error = attempt(measure, *args, **kwargs)
        finally:
            _started.reset(token)
            # `step` calls `run`, and counts its starts too.
            _started.get([]).extend(tools)
        result.starts = dict(Counter(sorted(tools)))
        return concluded(result, error)

    return counted


def launch(
    program: Program,
    scratch: Path,
    tool: str,
    under: process.Command,
    lend: Mapping[int, int] | None = None,
    family: Family | None = None,
) -> tuple[process.Finished, str]:
    """Runs the program's --prepare command, and then the program `under` the tool's command.
    Returns how it ended, and a command that a user can repeat."""
    _prepare(program)
    _started.get([]).append(tool)
    argv = [*under.argv, paths(program)[0], *program.arguments]
    libraries = {LIBRARIES_DESCRIPTOR: program.libraries} if program.libraries else {}
    own = program.executable.parent if program.name else program.executable
    shown = {**under.opened, PROGRAM_DESCRIPTOR: own, **libraries}
    opened = shown | {PROGRAM_DESCRIPTOR: _staged(program, scratch) or own}
    finished = process.run(
        process.Command(argv, under.env, opened),
        stdin=program.stdin,
        timeout=program.timeout,
        keep=program.output_limit,
        lend=lend,
        family=family or Family(),
    )
    return finished, str(process.Command(argv, under.env, shown)).replace(f"{scratch}/", "")


def paths(program: Program) -> tuple[str, str]:
    """The program's, which is also its argv[0], and Valgrind's. Slashes make up the length that a
    short name leaves."""
    if program.is_script:
        # It may go from its own folder to the one above, which a descriptor does not have.
        return str(program.executable), f"/dev/fd/{VALGRIND_DESCRIPTOR}"
    if not (name := program.name):
        return f"/proc/self/fd/{PROGRAM_DESCRIPTOR}", f"/proc/self/fd/{VALGRIND_DESCRIPTOR}"
    folder, valgrind_path = f"/dev/fd/{PROGRAM_DESCRIPTOR}/", f"/dev/fd/{VALGRIND_DESCRIPTOR}"
    spare = _BOTH_PATHS - len(folder) - len(os.fsencode(name)) - len(valgrind_path)
    return folder + "/" * max(spare, 0) + name, valgrind_path


def valgrind_environment(program: Program) -> dict[str, str]:
    """Valgrind adds LD_PRELOAD to it.

    A long name or a variable moves the stack. Padding makes the move a whole number of pages, so
    that the stack keeps its place in any cache with ways of up to a page."""

    def on_stack(name: str, value: str) -> int:
        return len(os.fsencode(f"{name}={value}\0")) + program.bits // 8

    path, valgrind_path = paths(program)
    environment = {"VALGRIND_LIB": valgrind_path, **dict(program.environment)}
    longer_paths = len(path.encode()) + len(valgrind_path) - _BOTH_PATHS
    if moved := 2 * longer_paths + sum(on_stack(*pair) for pair in program.environment):
        environment[PADDING] = "." * (-(moved + on_stack(PADDING, ".")) % PAGE_BYTES + 1)
    return environment


def _staged(program: Program, scratch: Path) -> Path | None:
    """A static program reads its real path, so it is copied to one of fixed length. A dynamic one
    does not, and may look for libraries beside itself."""
    if not program.static:
        return None
    copy = Path(shutil.copyfile(program.executable, scratch / "program"))
    copy.chmod(0o755)
    if not program.name:
        return copy
    (scratch / "named").mkdir()
    (scratch / "named" / program.name).symlink_to(copy)
    return scratch / "named"


def _prepare(program: Program) -> None:
    for argv in program.prepare:
        finished = process.run(process.Command(argv), timeout=program.timeout)
        if finished.status:
            ending = "timed out" if finished.timed_out else f"ended with status {finished.status}"
            raise InputError(f"--prepare: `{shlex.join(argv)}` {ending}. {finished.last_errors}")
