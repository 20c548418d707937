"""What every Valgrind tool shares: its flags, its start, and reading its failures."""

import re
import signal
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from missrate import isa
from missrate.host import files, process
from missrate.host.remembered import for_one_command
from missrate.model.errors import TargetError, ToolError
from missrate.model.names import is_library_file, shortened
from missrate.model.program import Program
from missrate.tools.launch import VALGRIND_DESCRIPTOR, launch, valgrind_environment

LARGEST_LOG = 1 << 26

# By default Valgrind merges branches and drops loads that are not used, and then counts code
# that never ran and misses code that did.
EXACT_FLAGS = (
    "--vex-guest-chase=no",
    "--px-default=allregs-at-each-insn",
    "--px-file-backed=allregs-at-each-insn",
)
COMMON_FLAGS = (
    "--command-line-only=yes",
    "--vgdb=no",
    "-q",
    "--sigill-diagnostics=yes",
    "--show-below-main=yes",
)


@dataclass(frozen=True)
class Installation:
    launcher: Path
    library: Path


@dataclass(frozen=True)
class Outcome:
    command: str
    finished: process.Finished
    log: str


@for_one_command
def installation() -> Installation:
    launcher = Path(process.locate("valgrind")).resolve()
    # Debian's `valgrind` is a script that adds the working folder to the environment.
    if launcher.with_suffix(".bin").exists():
        launcher = launcher.with_suffix(".bin")
    for folder in ("libexec", "lib/x86_64-linux-gnu", "lib64", "lib"):
        library = launcher.parent.parent / folder / "valgrind"
        if (library / "cachegrind-amd64-linux").exists():
            return Installation(launcher, library)
    raise ToolError(
        f"Valgrind's tools are not beside {launcher}. {process.install_advice('valgrind')}"
    )


def run(
    program: Program,
    tool: str,
    tool_flags: Sequence[str],
    scratch: Path,
    *,
    library: Path | None = None,
    lend: Mapping[int, int] | None = None,
) -> Outcome:
    """Runs a program to a clean end under a tool, or raises an error that says why not."""
    argv = [str(installation().launcher), f"--tool={tool}", *COMMON_FLAGS]
    argv += [f"--log-file={scratch}/log.%p", *tool_flags]
    tools = {VALGRIND_DESCRIPTOR: library or installation().library}
    under = process.Command(argv, valgrind_environment(program), tools)
    finished, shown = launch(program, scratch, tool, under, lend)
    written = logs(scratch).values()
    if len(written) > 1:
        raise TargetError(
            "The program started another process (fork, system or popen), so no profile holds "
            "all of its work. Profile the part that does the work as a program of its own.",
            "forbidden",
        )
    if not written and not finished.timed_out:
        raise ToolError(f"Valgrind could not start the program: {finished.errors}")
    log = b"".join(files.read_left_behind(path, LARGEST_LOG) or b"" for path in written)
    text = log_text(log)
    check_ending(program, finished, text)
    return Outcome(shown, finished, text)


def logs(scratch: Path) -> dict[int, Path]:
    """By the id of the process that writes each."""
    return {int(p.suffix[1:]): p for p in scratch.glob("log.*") if p.suffix[1:].isdigit()}


def log_text(log: bytes) -> str:
    return re.sub(r"(?m)^(==|--)\d+(==|--) ?", "", log.decode(errors="replace"))


def check_supported(program: Program, tool: str) -> None:
    platform = f"{isa.BY_BITS[program.bits].valgrind_name}-linux"
    if not (installation().library / f"{tool}-{platform}").exists():
        raise ToolError(
            f"This Valgrind cannot run {program.bits}-bit programs. Debian's and Ubuntu's can."
        )


def replaced_itself() -> TargetError:
    return TargetError(
        "The program replaced itself with another (exec), which leaves no profile. "
        "Profile that other program directly.",
        "forbidden",
    )


@dataclass(frozen=True)
class Ending:
    """How a run ended. A command and the grader each advise on it in their own words."""

    kind: Literal["normal", "unsupported-instruction", "gave-up", "threads", "crash", "status"]
    detail: str = ""


def classify(finished: process.Finished, log: str, signal_number: int) -> Ending:
    """`signal_number` is above 0 if a signal ended it, which a sandbox reports in its own way."""
    if unhandled := re.search(r"unhandled instruction bytes: (.*)", log):
        return Ending("unsupported-instruction", _unsupported(unhandled[1], where(log)))
    if fault := _fault_of_threads(log):
        return Ending("threads", fault)
    if fatal := re.search(r"(?m)^(?:valgrind|Valgrind|vex): .*(?:\n.*){0,2}", log):
        return Ending("gave-up", fatal[0])
    if signal_number > 0:
        return Ending("crash", _describe_crash(signal_number, log, finished.errors))
    if finished.status:
        return Ending("status", f"The program ended with status {finished.status}.")
    return Ending("normal")


def check_ending(program: Program, finished: process.Finished, log: str) -> None:
    if finished.timed_out:
        raise TargetError(
            f"The program was still running after {program.timeout:g} s and was stopped. "
            "Look for an endless loop, or raise --timeout: simulation is some 50 times slower.",
            "timeout",
        )
    ending = classify(finished, log, -finished.status)
    if ending.kind == "unsupported-instruction":
        raise TargetError(ending.detail, ending.kind)
    if ending.kind == "threads":
        raise TargetError(ending.detail, "crash")
    unreadable = re.search(r"unhandled dwarf2|corrupted debuginfo|ML_\(read_elf_debug", log)
    if unreadable and re.search(r"(?i)giving up|I can't recover", log):
        raise ToolError(
            "Valgrind gave up on this program. It cannot read the debugging information that "
            "recent compilers, such as clang, write with -g. Build with -gdwarf-4 instead, or use "
            "Valgrind 3.20 or later."
        )
    if missing := re.search(r"error while loading shared libraries: ([^:]+)", finished.errors):
        raise TargetError(
            f"The program cannot find its library {missing[1]}. It starts with an empty "
            "environment, so name the library's folder: --env LD_LIBRARY_PATH=FOLDER",
            "crash",
        )
    if ending.kind == "gave-up":
        raise ToolError(f"Valgrind gave up on this program: {' '.join(ending.detail.split())}")
    if ending.kind == "crash":
        raise TargetError(f"{ending.detail} Its partial counts are unused.", "crash")
    if ending.kind == "status" and not program.any_status:
        said = f" It said: {finished.last_errors}" if finished.errors else ""
        raise TargetError(
            f"{ending.detail} If that is its normal end, add --any-status.{said}", "crash"
        )


def where(log: str) -> str:
    """The innermost frame of a stack trace that has a source line, or else the innermost."""
    frames = re.findall(
        r"(?m)^\s+(?:at|by) 0x[0-9A-F]+: (.+?)(?: \((?:in .*|([^()]*:\d+))\))?$", log
    )
    for name, line in sorted(frames, key=lambda frame: is_library_file(frame[1])):
        if line:
            return f" in {shortened(name)} ({line.rpartition('/')[2]})"
    return f" in {shortened(frames[0][0])}" if frames and frames[0][0] != "???" else ""


def _fault_of_threads(log: str) -> str:
    """As c/record/valgrind/threads/scheduler.c tells of it."""
    if refused := re.search(r"(?m)^tracer: cannot schedule (.*)", log):
        place = where(log[refused.end() :])
        return f"With --cores, {refused[1]} cannot be made to repeat{place}. Leave out one of them."
    _, *parts = re.split(r"(?m)^tracer: thread (\d+) waits$", log)
    by_place: dict[str, list[str]] = {}
    for thread, frames in zip(parts[::2], parts[1::2], strict=True):
        by_place.setdefault(where(frames), []).append(thread)
    waits = "; ".join(
        f"{'thread' if len(threads) == 1 else 'threads'} {', '.join(threads)}{place}"
        for place, threads in by_place.items()
    )
    return f"Deadlock: every thread waits, and none can wake another: {waits}." if waits else ""


def _describe_crash(number: int, log: str, errors: str = "") -> str:
    name = next((known.name for known in signal.Signals if known == number), f"signal {number}")
    cause = re.search(r"Process terminating.*\n (\w.*)", log)
    detail = cause[1] if cause else errors[-300:] or signal.strsignal(number)
    return f"The program crashed with {name}{where(log)}: {detail}."


def _unsupported(opcode_bytes: str, place: str) -> str:
    if opcode_bytes.startswith("0xCD 0x80"):
        return (
            f"Valgrind cannot run `int 0x80` in a 64-bit program{place}. "
            "Use `syscall`, or build it as 32-bit with --arch 32."
        )
    kind = "an AVX-512 instruction" if opcode_bytes.startswith("0x62") else "an instruction"
    first_bytes = " ".join(opcode_bytes.split()[:6])
    return (
        f"Valgrind cannot run {kind}{place} (bytes {first_bytes}). It lacks AVX-512, VAES and "
        "SHA-NI: build without -march=native, or with -mavx2 at most."
    )
