"""Where the shipped data and the build cache are."""

import hashlib
import shutil
import tempfile
from collections.abc import Callable, Iterable
from functools import cache
from pathlib import Path
from typing import TypeVar

from platformdirs import user_cache_path

from missrate.host import files
from missrate.model.errors import InputError, suggestion
from missrate.model.record import Record

Kept = TypeVar("Kept", bound=Record)

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the data inside the package; a checkout has it at its root.
DATA = _PACKAGE / "data" if (_PACKAGE / "data").is_dir() else _PACKAGE.parent.parent


def shipped(kind: str) -> dict[str, Path]:
    return {path.stem: path for path in sorted(DATA.glob(f"profiles/{kind}/*"))}


def shipped_or_file(kind: str, name: str, noun: str) -> Path:
    """A shipped machine, study or assignment by its name, or the user's own by its path."""
    known = shipped(kind)
    if name.lower() in known:
        return known[name.lower()]
    if Path(name).exists():
        return Path(name)
    raise InputError(f"{name} is neither a file nor a known {noun}. {suggestion(name, known)}")


@cache
def _flag_table() -> dict[str, list[str]]:
    lines = (DATA / "c/flags.mk").read_text().splitlines()
    pairs = [line.split(" = ") for line in lines if line and not line.startswith("#")]
    return {name: value.split() for name, value in pairs}


def flags(*names: str) -> list[str]:
    return [flag for name in names for flag in _flag_table()[name]]


def digest(parts: Iterable[str | bytes]) -> str:
    state = hashlib.sha256()
    for part in parts:
        data = part.encode(errors="surrogateescape") if isinstance(part, str) else part
        state.update(len(data).to_bytes(8, "little") + data)
    return state.hexdigest()[:24]


def cached_folder(kind: str, key: Iterable[str | bytes], fill: Callable[[Path], object]) -> Path:
    """The cache's folder for a key, filled first if it is new.

    It is filled under another name and renamed, so that commands running at once never see half
    of one.
    """
    folder = user_cache_path("missrate") / kind / digest(key)
    if folder.is_dir():
        return folder
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        partial = Path(tempfile.mkdtemp(dir=folder.parent, suffix=".partial"))
    except OSError as error:
        raise InputError(
            f"Cannot write to the build cache {folder.parent}: {error.strerror}. "
            "Set XDG_CACHE_HOME to a folder that you can write to."
        ) from error
    try:
        fill(partial)
        partial.rename(folder)
    except OSError:
        if not folder.is_dir():
            raise
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    return folder


def memo(kind: str, key: Iterable[str | bytes]) -> Path:
    return user_cache_path("missrate") / kind / f"{digest(key)}.json"


def remember(path: Path, record: Record) -> None:
    """Keeps finished work, so that an interrupted command need not do it again."""
    path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    files.write_atomically(path, record.model_dump_json(exclude_defaults=True))


def recall(path: Path, record: type[Kept]) -> Kept | None:
    try:
        return record.model_validate_json(path.read_bytes())
    except (OSError, ValueError):
        return None
