"""Reading users' files within limits, and writing ours atomically."""

import contextlib
import fcntl
import os
import secrets
import shutil
import stat
import tempfile
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from missrate.model.errors import InputError
from missrate.model.units import format_bytes

_SCRATCH = Path("/tmp/missrate-")
# Made once a scratch folder is locked. Such a folder without a lock has lost its owner.
_WAS_LOCKED = ".locked"


def read_bytes(path: Path, limit: int) -> bytes:
    try:
        with path.open("rb") as file:
            content = file.read(limit + 1) if os.fstat(file.fileno()).st_size <= limit else None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from error
    if content is None or len(content) > limit:
        raise InputError(f"{path} is larger than the limit of {format_bytes(limit)}.")
    return content


def without_mark(content: bytes) -> bytes:
    """Editors on Windows start a file with a byte-order mark, which is no part of its text."""
    return content.removeprefix(BOM_UTF8)


def read_text(path: Path, limit: int) -> str:
    try:
        return without_mark(read_bytes(path, limit)).decode()
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def read_left_behind(path: Path, limit: int) -> bytes | None:
    """A file that a measured program could have replaced: no links, no devices, nothing huge."""
    try:
        descriptor = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError:
        return None
    try:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode) or status.st_size > limit:
            return None
        with open(descriptor, "rb", closefd=False) as file:
            return file.read(status.st_size)
    finally:
        os.close(descriptor)


def write_atomically(path: Path, content: bytes | str) -> None:
    partial = path.with_name(f".{secrets.token_hex(6)}.partial")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        partial.write_bytes(
            content.encode(errors="replace") if isinstance(content, str) else content
        )
        partial.replace(path)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def check_writable(folder: Path, option: str) -> None:
    """Finds out before the work, not after it, and creates nothing."""
    nearest = next(each for each in (folder, *folder.absolute().parents) if os.path.lexists(each))
    try:
        Path(tempfile.mkdtemp(dir=nearest)).rmdir()
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Name another place with {option}."
        ) from error


def refuse_to_overwrite(outputs: Iterable[Path], inputs: Iterable[Path], option: str) -> None:
    existing = [path for path in inputs if path.exists()]
    for output in outputs:
        if output.exists() and any(output.samefile(path) for path in existing):
            raise InputError(f"{output} is an input and would be overwritten. Change {option}.")


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder whose path always has the same length.

    A statically linked C library copies its program's path, so the length shows in the counts.
    That is why TMPDIR is not followed.
    """
    _clear_abandoned()
    folder = Path(tempfile.mkdtemp(prefix=_SCRATCH.name, dir=_SCRATCH.parent))
    with locked(folder) as held:
        try:
            if held:
                (folder / _WAS_LOCKED).touch()
            yield folder
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@cache
def _clear_abandoned() -> None:
    """A command that was killed outright leaves its folders, with students' sources in them."""
    for folder in _SCRATCH.parent.glob(f"{_SCRATCH.name}????????"):
        # Another user's folder cannot be looked into.
        with contextlib.suppress(OSError):
            if (folder / _WAS_LOCKED).exists():
                with locked(folder, wait=False) as held:
                    if held:
                        shutil.rmtree(folder, ignore_errors=True)


@contextlib.contextmanager
def locked(folder: Path, wait: bool = True) -> Iterator[bool]:
    """Whether the lock is held: some file systems have none. It ends when its process does."""
    descriptor = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX if wait else fcntl.LOCK_EX | fcntl.LOCK_NB)
            held = True
        except OSError:
            held = False
        yield held
    finally:
        os.close(descriptor)
