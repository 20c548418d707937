"""Reading users' files within limits, and writing ours atomically."""

import contextlib
import errno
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

from missrate.model.errors import InputError, MissrateError, NoRoomError
from missrate.model.units import format_bytes

_SCRATCH = Path("/tmp/missrate-")
# Made once a scratch folder is locked. Such a folder without a lock has lost its owner.
_WAS_LOCKED = ".locked"
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
# A disk with less than this left counts as full. One small program, linked statically, needs it.
LEAST_ROOM = 1 << 20
_LEAST_ENTRIES = 4
MAKE_ROOM_FOR_OUTPUT = "Make room there, or write to another disk."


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
        raise cannot_write(path, error) from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()


def cannot_write(path: Path, error: OSError) -> InputError:
    # A draft's name would mean nothing to the user.
    drafts = [folder for folder in path.parents if folder.suffix == ".partial"]
    folder = (drafts[-1] if drafts else path).parent
    if error.errno in _NO_ROOM:
        return _no_room(folder, MAKE_ROOM_FOR_OUTPUT)
    return InputError(f"Cannot write {folder / path.name}: {error.strerror}.")


def _nearest(folder: Path) -> Path:
    """The folder, or else the one above it that exists."""
    return next(path for path in (folder, *folder.absolute().parents) if os.path.lexists(path))


def check_writable(folder: Path, option: str) -> None:
    """Finds out before the work, not after it, and creates nothing."""
    try:
        Path(tempfile.mkdtemp(dir=_nearest(folder))).rmdir()
    except OSError as error:
        raise InputError(
            f"Cannot write to {folder}: {error.strerror}. Name another place with {option}."
        ) from error


def is_among(path: Path, others: Iterable[Path]) -> bool:
    return path.exists() and any(other.exists() and path.samefile(other) for other in others)


def refuse_to_overwrite(outputs: Iterable[Path], inputs: Iterable[Path], option: str) -> None:
    inputs = list(inputs)
    for output in outputs:
        if is_among(output, inputs):
            raise InputError(f"{output} is an input and would be overwritten. Change {option}.")


def version(path: Path, follow_symlinks: bool = True) -> tuple[int, ...]:
    """It differs once the file has been written or replaced."""
    try:
        status = path.stat(follow_symlinks=follow_symlinks)
    except OSError:
        return ()
    return status.st_ino, status.st_size, status.st_mtime_ns


def describe(error: OSError) -> str:
    """For an error that nothing nearer to its cause has put into words."""
    cause = error.strerror or str(error)
    if error.errno in _NO_ROOM:
        cause = f"The disk is full ({cause}). Make room on it"
    return f"{error.filename}: {cause}." if error.filename else f"{cause}."


def _is_full(folder: Path) -> bool:
    try:
        disk = os.statvfs(_nearest(folder))
    except OSError:
        return False
    is_root = os.geteuid() == 0
    blocks, entries = (disk.f_bfree, disk.f_ffree) if is_root else (disk.f_bavail, disk.f_favail)
    # Some file systems count no blocks or no files, and give 0 for all of their figures.
    lacks_blocks = disk.f_blocks > 0 and blocks * disk.f_frsize < LEAST_ROOM
    return lacks_blocks or (disk.f_files > 0 and entries < _LEAST_ENTRIES)


def _no_room(folder: Path, cure: str) -> NoRoomError:
    return NoRoomError(f"No space left in {folder}: its disk or your quota is full. {cure}")


@contextlib.contextmanager
def needing_room(folder: Path, cure: str) -> Iterator[None]:
    """Blames a failure on the folder's disk if that is full.

    A tool that cannot write seldom says so: it leaves half a file, or calls its input faulty.
    """
    try:
        yield
    except NoRoomError:
        raise
    except (OSError, MissrateError) as error:
        # A quota runs out on a disk that is not full.
        refused = isinstance(error, OSError) and error.errno in _NO_ROOM and error.filename
        if _is_full(folder) or (refused and Path(str(refused)).is_relative_to(folder)):
            raise _no_room(folder, cure) from error
        raise


@contextlib.contextmanager
def scratch_folder() -> Iterator[Path]:
    """A temporary folder whose path always has the same length.

    A statically linked C library copies its program's path, so the length shows in the counts.
    That is why TMPDIR is not followed.
    """
    _clear_scratch()
    top, cure = _SCRATCH.parent, "Make room there: temporary files go there whatever TMPDIR says."
    if _is_full(top):
        raise _no_room(top, cure)
    with needing_room(top, cure):
        folder = Path(tempfile.mkdtemp(prefix=_SCRATCH.name, dir=top))
    with removed_after(folder), needing_room(top, cure):
        yield folder


@contextlib.contextmanager
def removed_after(folder: Path) -> Iterator[None]:
    """If the command is killed outright, `clear_abandoned` removes the folder."""
    with locked(folder) as held:
        try:
            if held:
                (folder / _WAS_LOCKED).touch()
            yield
        finally:
            shutil.rmtree(folder, ignore_errors=True)


@cache
def _clear_scratch() -> None:
    """A killed command's folders have students' sources in them."""
    clear_abandoned(_SCRATCH.parent, f"{_SCRATCH.name}????????")


def clear_abandoned(parent: Path, pattern: str) -> None:
    for folder in parent.glob(pattern):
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
