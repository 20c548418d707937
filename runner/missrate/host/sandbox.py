"""Runs tools on other people's code: in bubblewrap, never as root, and within caps."""

import math
import os
import resource
import shutil
import signal
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from missrate.host import files, process, resources
from missrate.host.remembered import for_one_command
from missrate.model.errors import ToolError
from missrate.model.units import format_bytes

NOBODY = 65534
# As long as a scratch folder's path, so that counts are the same with and without the sandbox.
INSIDE = "/tmp/missrate-sandbox0"
TOOLS = ("gcc", "nasm", "ld", "nm", "objcopy", "objdump", "env", "prlimit")
FROM_OUTSIDE = (signal.SIGKILL, signal.SIGTERM, signal.SIGHUP, signal.SIGINT, signal.SIGQUIT)
_TOOL_FOLDERS = ("bin", "lib", "lib64", "libexec", "include", "x86_64-conda-linux-gnu")
_WRAPPERS = ("setsid: ", "bwrap: ", "setpriv: ", "prlimit: ", "env: ")


@dataclass(frozen=True)
class Caps:
    seconds: float
    """Of processor time, which a busy computer does not use up. SIGXCPU ends it."""
    memory: int
    output: int
    file_size: int
    runs_code: bool = False
    """Submitted code may start no process and write to no file of the folder."""
    stack: int = 0
    """If set, in place of our own `ulimit -s`, by which the C library sizes a thread's stack."""

    @property
    def clock_seconds(self) -> float:
        """Graded code waits only in simulated time, so only a busy computer takes this long."""
        return 3 * self.seconds + 20


class StarvedError(ToolError):
    """The clock ran out before the processor time did."""

    reader_seconds = 0.0
    """The processor time of a simulator that the program had to wait for."""


@dataclass(frozen=True)
class Sandbox:
    isolated: bool = True
    hidden: tuple[Path, ...] = ()
    """Covered up, should they lie among the system's folders."""

    def check(self) -> None:
        """Raises an error unless a compiler can run this way."""
        try:
            with files.scratch_folder() as folder:
                tried = self.run(["gcc", "--version"], folder, Caps(60, 1 << 30, 1 << 16, 1 << 16))
            if tried.status:
                raise ToolError(f"gcc cannot be run: {tried.errors.rstrip('.')}.")
        except ToolError as error:
            if not self.isolated:
                raise
            needs = "bubblewrap and user namespaces, which containers and Ubuntu 24.04 may forbid"
            if "Unknown option" in str(error):
                needs = "a later bubblewrap; 0.6.1 will do"
            raise ToolError(
                f"The sandbox does not work. {error} It needs {needs}. For code that you trust, "
                "such as your own, add --no-sandbox."
            ) from error

    def run(
        self,
        argv: Sequence[str],
        folder: Path,
        caps: Caps,
        *,
        env: Mapping[str, str] | None = None,
        stdin: bytes = b"",
        lend: Mapping[int, int] | None = None,
    ) -> process.Finished:
        """Runs in the folder."""
        inside = INSIDE if self.isolated else str(folder)
        if env is None:
            env = {"PATH": _search_path(), "LC_ALL": "C", "SOURCE_DATE_EPOCH": "0", "TMPDIR": "."}
        words = []
        if os.geteuid() == 0:
            # The limit on processes does nothing for root.
            os.chown(folder, NOBODY, NOBODY)
            words += ["setpriv", f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups"]
            words += ["--no-new-privs"]
        if self.isolated:
            bind = "--ro-bind" if caps.runs_code else "--bind"
            words += [process.locate("bwrap"), *_isolation(self.hidden), bind, str(folder), inside]
            words += ["--remount-ro", "/"]
        words += [process.locate("prlimit"), *_limits(caps), process.locate("env"), "-i"]
        words += ["-C", inside, *(f"{name}={value}" for name, value in env.items()), *argv]
        finished = process.run(
            process.Command(words, env={}),
            stdin=stdin,
            timeout=caps.clock_seconds,
            keep=caps.output,
            kill_on_flood=True,
            lend=lend,
        )
        if finished.timed_out:
            raise StarvedError(
                f"{Path(argv[0]).name} did not get its {caps.seconds:g} s of processor time within "
                f"{caps.clock_seconds:g} s. The computer is too busy: try fewer --jobs."
            )
        if finished.status and not caps.runs_code and _is_our_failure(finished.errors):
            raise ToolError(finished.errors.splitlines()[0].rstrip(".") + ".")
        return finished


def put(folder: Path, name: str, content: bytes | Path) -> None:
    """Leaves a file that the unprivileged user can read, whatever our umask."""
    if isinstance(content, Path):
        shutil.copyfile(content, folder / name)
    else:
        (folder / name).write_bytes(content)
    (folder / name).chmod(0o755)


def _is_our_failure(errors: str) -> bool:
    first = errors.partition("\n")[0]
    program, _, _ = first.partition(" ")
    return f"{Path(program).name} " in _WRAPPERS


def _limits(caps: Caps) -> list[str]:
    wanted = {
        "as": (resource.RLIMIT_AS, caps.memory),
        "fsize": (resource.RLIMIT_FSIZE, caps.file_size),
        "core": (resource.RLIMIT_CORE, 0),
    } | ({"nproc": (resource.RLIMIT_NPROC, 1)} if caps.runs_code else {})
    if caps.stack:
        wanted["stack"] = (resource.RLIMIT_STACK, caps.stack)
    seconds = math.ceil(caps.seconds)
    words = [f"--cpu={_within(resource.RLIMIT_CPU, seconds)}:"]
    for name, (kind, limit) in wanted.items():
        words.append(f"--{name}={_within(kind, limit)}")
    return words


def _within(kind: int, limit: int) -> int:
    ours = resource.getrlimit(kind)[1]
    return limit if ours == resource.RLIM_INFINITY else min(limit, ours)


def check_memory_granted(wanted: int) -> None:
    """Raises an error if our own limit on memory is below the one that a program was promised."""
    if (granted := _within(resource.RLIMIT_AS, wanted)) < wanted:
        raise ToolError(
            f"Grading needs {format_bytes(wanted)} of address space, but `ulimit -v` allows "
            f"{format_bytes(granted)}."
        )


def ending_signal(finished: process.Finished) -> int:
    """0 if there was none. Bubblewrap reports a signal as 128 plus its number."""
    return finished.status - 128 if 128 < finished.status < 160 else max(-finished.status, 0)


def _search_path() -> str:
    return ":".join(dict.fromkeys(str(Path(process.locate(tool)).parent) for tool in TOOLS))


@for_one_command
def _isolation(hidden: tuple[Path, ...]) -> list[str]:
    """Shows the folders that the tools need, and nothing else."""
    tools = [Path(process.locate(tool)) for tool in TOOLS]
    prefixes = {Path("/"), Path("/usr")}
    prefixes |= {path.parent.parent for tool in tools for path in (tool, tool.resolve())}
    shown = {prefix / name for prefix in prefixes for name in _TOOL_FOLDERS}
    shown |= {tool.parent for tool in tools} | {Path("/etc/alternatives")}
    words = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    # Valgrind needs /tmp. Bubblewrap before 0.7 cannot limit its size, and need not: graded code
    # can open no file, and the size of each file is capped.
    words += ["--proc", "/proc", "--dev", "/dev", "--tmpfs", "/tmp"]
    folders = sorted(path for path in shown if path.is_dir())
    for path in folders:
        link = path.is_symlink() and path.resolve() in shown
        words += ["--symlink", str(path.resolve())] if link else ["--ro-bind", str(path)]
        words.append(str(path))
    for path in {each.resolve() for each in (*hidden, resources.DATA)}:
        if path.exists() and any(path.parent.is_relative_to(folder) for folder in folders):
            words += ["--tmpfs"] if path.is_dir() else ["--ro-bind", "/dev/null"]
            words.append(str(path))
    return words
