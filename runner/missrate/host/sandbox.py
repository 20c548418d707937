"""Runs tools on other people's code: in bubblewrap, never as root, and within caps."""

import os
import resource
import shutil
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from missrate.host import files, process, resources
from missrate.model.errors import ToolError

NOBODY = 65534
# As long as a scratch folder's path, so that counts are the same with and without the sandbox.
INSIDE = "/tmp/missrate-sandbox0"
TOOLS = ("gcc", "nasm", "ld", "nm", "objcopy", "objdump", "env", "prlimit")
_TOOL_FOLDERS = ("bin", "lib", "lib64", "libexec", "include", "x86_64-conda-linux-gnu")
_WRAPPERS = ("setsid: ", "bwrap: ", "setpriv: ", "prlimit: ", "env: ")


@dataclass(frozen=True)
class Caps:
    seconds: float
    memory: int
    output: int
    file_size: int
    runs_code: bool = False
    """Submitted code may start no process and write to no file of the folder."""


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
            raise ToolError(
                f"The sandbox does not work. {error} It needs bubblewrap and user namespaces, "
                "which containers and Ubuntu 24.04 may forbid. For code that you trust, such as "
                "your own, add --no-sandbox."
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
        """Runs in the folder. If a signal ends the program, the status may be 128 plus it."""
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
            timeout=caps.seconds,
            keep=caps.output,
            kill_on_flood=True,
            lend=lend,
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
    return f"{Path(program).name} " in _WRAPPERS or "No space left on device" in first


def _limits(caps: Caps) -> list[str]:
    wanted = {
        "as": (resource.RLIMIT_AS, caps.memory),
        "fsize": (resource.RLIMIT_FSIZE, caps.file_size),
        "cpu": (resource.RLIMIT_CPU, int(caps.seconds) + 5),
        "core": (resource.RLIMIT_CORE, 0),
    } | ({"nproc": (resource.RLIMIT_NPROC, 1)} if caps.runs_code else {})
    words = []
    for name, (kind, limit) in wanted.items():
        ours = resource.getrlimit(kind)[1]
        words.append(f"--{name}={limit if ours == resource.RLIM_INFINITY else min(limit, ours)}")
    return words


def _search_path() -> str:
    return ":".join(dict.fromkeys(str(Path(process.locate(tool)).parent) for tool in TOOLS))


@cache
def _isolation(hidden: tuple[Path, ...]) -> list[str]:
    """Shows the folders that the tools need, and nothing else."""
    tools = [Path(process.locate(tool)) for tool in TOOLS]
    prefixes = {Path("/"), Path("/usr")}
    prefixes |= {path.parent.parent for tool in tools for path in (tool, tool.resolve())}
    shown = {prefix / name for prefix in prefixes for name in _TOOL_FOLDERS}
    shown |= {tool.parent for tool in tools} | {Path("/etc/alternatives")}
    words = ["--unshare-all", "--die-with-parent", "--new-session", "--cap-drop", "ALL"]
    words += ["--clearenv", "--proc", "/proc", "--dev", "/dev"]
    words += ["--size", str(1 << 20), "--tmpfs", "/tmp"]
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
