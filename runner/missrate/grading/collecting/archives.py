"""Lists folders and archives without unpacking them: no name in one ever becomes a path."""

import io
import lzma
import os
import re
import stat
import tarfile
import zipfile
import zlib
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import IO

from missrate.grading.faults import refusal
from missrate.host import files
from missrate.model.errors import TargetError
from missrate.model.units import first_few, format_bytes
from missrate.tools.tracer.compression import COMPRESSIONS

LARGEST_SUBMISSION = 128 << 20
LARGEST_SOURCE = 1 << 20
MOST_FILES = 20_000
DEEPEST_NESTING = 4
ARCHIVE = re.compile(
    r"\.(zip|tar|tgz|tbz2|txz|tar\.(gz|bz2|xz))$|(?<=\.tar-\d)\.gz$", re.IGNORECASE
)
DAMAGE = (
    *(zipfile.BadZipFile, tarfile.TarError, zlib.error, lzma.LZMAError, EOFError, OSError),
    # zipfile's answers to a password, an unknown compression and a broken name.
    *(RuntimeError, ValueError),
)
_JUNK = re.compile(r"__MACOSX|\.(?!\.?$).*|Thumbs\.db|desktop\.ini", re.IGNORECASE)


@dataclass(frozen=True)
class Member:
    parts: tuple[str, ...]
    size: int = 0
    read: Callable[[], bytes] = bytes
    is_folder: bool = False
    fault: str = ""
    """Why the archive that holds it is refused."""

    @property
    def path(self) -> str:
        return "/".join(self.parts)

    def below(self, depth: int) -> "Member":
        return replace(self, parts=self.parts[depth:])

    def source(self) -> bytes:
        if self.size > LARGEST_SOURCE:
            raise refusal(f"{self.path} is over the limit of {format_bytes(LARGEST_SOURCE)}.")
        try:
            return self.read()
        except DAMAGE as error:
            raise refusal(f"{self.path} is damaged or needs a password.") from error


def listed(members: Sequence[Member]) -> str:
    return first_few([member.path for member in members], 6)


def list_file(path: Path) -> Member:
    return Member((path.name,), path.stat().st_size, partial(_read_file, path.resolve()))


def list_folder(top: Path) -> Iterator[Member]:
    """Links are listed but never followed."""
    waiting = [top]
    while waiting:
        for path in sorted(waiting.pop().iterdir()):
            if not _JUNK.fullmatch(path.name):
                status, parts = path.lstat(), path.relative_to(top).parts
                is_folder = stat.S_ISDIR(status.st_mode)
                if is_folder and os.access(path, os.R_OK | os.X_OK):
                    waiting.append(path)
                yield Member(parts, status.st_size, partial(_read_file, path), is_folder)


def _read_file(path: Path) -> bytes:
    content = files.read_left_behind(path, LARGEST_SUBMISSION)
    if content is None:
        raise refusal(f"{path.name} is a link, or cannot be read.")
    return content


def list_zip(file: IO[bytes]) -> Iterator[Member]:
    archive = zipfile.ZipFile(file)
    for entry in archive.infolist():
        is_link = stat.S_ISLNK(entry.external_attr >> 16)
        read = partial(_read_zipped, archive, entry)
        yield from _member(entry.filename, entry.file_size, read, entry.is_dir(), is_link)


def _read_zipped(archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    # Deflate is the one method that zipfile unpacks no further than it is asked to.
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise refusal(f"{entry.filename} is compressed in an unusual way. Ask for a plain zip.")
    with archive.open(entry) as file:
        return file.read(entry.file_size)


def _list_tar(content: bytes) -> Iterator[Member]:
    # tarfile's own readers of bzip2 and xz would take a damaged stream for the archive's end.
    file = io.BytesIO(content)
    readers = (kind.read(file) for kind in COMPRESSIONS if content.startswith(kind.first_bytes))
    with tarfile.open(fileobj=next(readers, file), mode="r|", bufsize=tarfile.BLOCKSIZE) as archive:
        for entry in archive:
            # Skipping a member means unpacking it, so junk must be of a sane size too.
            if entry.offset_data + entry.size > LARGEST_SUBMISSION:
                raise _too_large()
            # These readers cannot go back, so each file is read as it comes.
            inner = archive.extractfile(entry) if entry.isfile() else None
            read = partial(bytes, inner.read() if inner else b"")
            is_link = not (entry.isfile() or entry.isdir())
            yield from _member(entry.name, entry.size, read, entry.isdir(), is_link)


def _member(
    name: str, size: int, read: Callable[[], bytes], is_folder: bool, is_link: bool
) -> Iterator[Member]:
    parts = tuple(part for part in re.split(r"[/\\]", name) if part not in ("", "."))
    if ".." in parts or re.match(r"[/\\]|[A-Za-z]:[/\\]", name):
        yield Member(parts or (name,), fault=f"The archive has a path that leaves it: {name}.")
    elif parts and not any(map(_JUNK.fullmatch, parts)):
        fault = f"The archive has a link: {name}." if is_link else ""
        yield Member(parts, size, read, is_folder, fault)


def _too_large() -> TargetError:
    return refusal(
        f"The submission unpacks to over {format_bytes(LARGEST_SUBMISSION)} or {MOST_FILES:,} "
        "files, which is the limit."
    )


def unpacked(members: Iterable[Member]) -> list[Member]:
    """One student's files, with those of each archive in its place."""
    found: list[Member] = []
    size = count = 0

    def take(member: Member, depth: int) -> None:
        nonlocal size, count
        size, count = size + member.size, count + 1
        if member.fault:
            raise refusal(member.fault)
        if size > LARGEST_SUBMISSION or count > MOST_FILES:
            raise _too_large()
        if member.is_folder:
            return
        if not ARCHIVE.search(member.path):
            found.append(member)
            return
        if depth == DEEPEST_NESTING:
            raise refusal(f"Archives are nested more than {DEEPEST_NESTING} deep.")
        try:
            content = member.read()
            is_zip = content.startswith(b"PK")
            for inner in list_zip(io.BytesIO(content)) if is_zip else _list_tar(content):
                take(replace(inner, parts=member.parts + inner.parts), depth + 1)
        except DAMAGE as error:
            raise refusal(f"{member.path} is damaged, or is no zip or tar file.") from error

    for member in members:
        take(member, 0)
    return found
