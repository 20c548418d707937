"""Feeds trace files to the simulator: plain or compressed, named or on standard input."""

import bz2
import contextlib
import gzip
import lzma
import re
import shlex
import shutil
import tempfile
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import IO, Any, get_args

from missrate.host import process
from missrate.model.errors import InputError
from missrate.model.program import STANDARD_INPUT, TraceFile, TraceFormat
from missrate.tools.tracer import build
from missrate.tools.tracer.document import Detection
from missrate.tools.tracer.findings import Findings
from missrate.tools.tracer.plan import Plan, word
from missrate.tools.tracer.simulate import check_simulator, simulate, simulator_command

CHUNK_BYTES = 1 << 18
# By a file's first bytes: its suffix, how to open it, and the program that would unpack it.
COMPRESSIONS: dict[bytes, tuple[str, Callable[..., Any], str]] = {
    b"\x1f\x8b": (".gz", gzip.open, "zcat"),
    b"BZh": (".bz2", bz2.open, "bzcat"),
    b"\xfd7zXZ": (".xz", lzma.open, "xzcat"),
}
EXAMPLES = {
    "din": "0 7b032d58",
    "lackey": "L 7b032d58,4",
    "rw": "r 7b032d58",
    "cores": "0 r 7b032d58",
    "branches": "0x40d7f9 1",
    "addresses": "7b032d58",
}


@dataclass(frozen=True)
class OpenTrace:
    """A trace whose format is known, and that can be read as often as is needed."""

    name: str
    path: Path
    format: str
    may_be_decimal: bool
    cores: int
    """How many its first lines name; 0 if its format names none."""

    def simulate(self, plan: Plan, timeout: float, saved: int | None = None) -> Findings:
        def feed(pipe: int) -> None:
            with unpacked(self.path, self.name) as file, open(pipe, "wb", closefd=False) as sink:
                while chunk := file.read(CHUNK_BYTES):
                    process.raise_if_stopping()
                    sink.write(chunk)

        try:
            findings = simulate(plan, timeout, feed, saved)[1]
        except InputError as error:
            if str(error).startswith("line "):
                example = f"Its lines look like `{EXAMPLES[self.format]}`."
                raise InputError(f"{self.name}, {error} {example}") from error
            raise
        assert findings
        return findings

    def command(self, plan: Plan) -> str:
        found = _compression(self.path)
        return (
            f"{found[2] if found else 'cat'} {shlex.quote(self.name)} | {simulator_command(plan)}"
        )


@contextlib.contextmanager
def opened(trace: TraceFile) -> Iterator[OpenTrace]:
    """What can be read only once, such as a pipe, is copied to the temporary folder as it comes."""
    if trace.path != STANDARD_INPUT and trace.path.is_file():
        yield _identified(str(trace.path), trace.path, trace.format)
        return
    is_named = trace.path != STANDARD_INPUT
    name = str(trace.path) if is_named else "standard input"
    with tempfile.TemporaryFile() as copy:
        with open(trace.path if is_named else 0, "rb", buffering=0, closefd=is_named) as stream:
            if stream.isatty():
                raise InputError("Standard input is the terminal. Send the trace with < or |.")
            shutil.copyfileobj(stream, copy, CHUNK_BYTES)
        copy.flush()
        yield _identified(name, Path(f"/proc/self/fd/{copy.fileno()}"), trace.format)


def _compression(path: Path) -> tuple[str, Callable[..., Any], str] | None:
    with path.open("rb") as file:
        start = file.read(8)
    return next((kind for mark, kind in COMPRESSIONS.items() if start.startswith(mark)), None)


@contextlib.contextmanager
def unpacked(path: Path, name: str) -> Iterator[IO[bytes]]:
    try:
        found = _compression(path)
        with (found[1] if found else open)(path, "rb") as file:
            yield file
    except BrokenPipeError:
        raise
    except (OSError, EOFError, lzma.LZMAError, zlib.error) as error:
        cause = getattr(error, "strerror", None) or "it is damaged or cut short"
        raise InputError(f"Cannot read {name}: {cause}.") from error


def _identified(name: str, path: Path, given: str) -> OpenTrace:
    with unpacked(path, name) as file:
        head = file.read(CHUNK_BYTES)
    if b"\0" in head:
        raise InputError(
            f"{name} is not a Linux executable, a source file or a trace. A trace is text in "
            "UTF-8, which may be compressed with gzip, bzip2 or xz."
        )
    is_whole = len(head) < CHUNK_BYTES
    if not is_whole:
        head = head[: max(head.rfind(b"\n"), head.rfind(b"\r")) + 1 or None]
    finished = process.run(
        process.Command([str(build.simulator()), word("source", format="detect")]), stdin=head
    )
    try:
        check_simulator(finished)
    except InputError as error:
        raise InputError(f"{name}, {error}") from error
    found = Detection.model_validate_json(finished.text)
    if is_whole and not found.lines:
        raise InputError(f"{name} holds no accesses.")
    its_format = given or _only_fit(name, found)
    looks_hexadecimal = re.search(rb"(?im)^[ \t]*\d*[a-fx]", head)
    may_be_decimal = its_format == "addresses" and not looks_hexadecimal
    return OpenTrace(
        name, path, its_format, may_be_decimal, found.cores if its_format == "cores" else 0
    )


def _only_fit(name: str, found: Detection) -> str:
    formats: tuple[str, ...] = get_args(TraceFormat)
    fitting = [each for each in formats if each not in found.misfits]
    if len(fitting) > 1:
        options = " or ".join(f"--trace {each}" for each in fitting)
        raise InputError(f"{name} fits more than one format. Say which with {options}.")
    if fitting:
        return fitting[0]
    best = max(formats, key=lambda each: found.misfits[each].fitting)
    misfit = found.misfits[best]
    if misfit.fitting:
        raise InputError(
            f"{name}, line {misfit.line}: `{misfit.text}` is not of the format {best}, as the "
            f"lines before it are. Its lines look like `{EXAMPLES[best]}`."
        )
    examples = "; ".join(f"`{EXAMPLES[each]}` ({each})" for each in formats)
    raise InputError(
        f"{name} is not a Linux executable, a source file or a trace: line {misfit.line} is "
        f"`{misfit.text}`. A trace's lines look like {examples}; a remark starts with #."
    )


@contextlib.contextmanager
def saving(path: Path) -> Iterator[int]:
    """A descriptor for the simulator to write to. The file appears whole or not at all, and is
    compressed if its suffix says so."""
    path.parent.mkdir(parents=True, exist_ok=True)
    packers = {suffix: opener for suffix, opener, _ in COMPRESSIONS.values()}
    with tempfile.TemporaryDirectory(prefix=".", suffix=".partial", dir=path.parent) as folder:
        written = Path(folder, "trace")
        with written.open("wb") as file:
            yield file.fileno()
        if packer := packers.get(path.suffix.lower()):
            with written.open("rb") as plain, packer(Path(folder, path.name), "wb") as packed:
                shutil.copyfileobj(plain, packed, CHUNK_BYTES)
            written = Path(folder, path.name)
        written.replace(path)
