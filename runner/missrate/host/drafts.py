"""Replaces several files of a folder together, so that it never holds some old and some new.

The folder itself cannot be swapped for another: it may hold a user's files, or be their working
folder. So the new files are written to a hidden draft in it, and then moved by renaming.
"""

import contextlib
import json
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path

from missrate.host import files

_DRAFT = ".draft-{}.partial"
# A draft gets this name once it is whole. From then on it counts, whoever moves its files.
_READY = ".ready.partial"
_TO_REMOVE = ".to-remove"


@contextlib.contextmanager
def draft_in(folder: Path) -> Iterator[Path]:
    """An empty folder for the new files. Unless they are put in place, no trace of it stays."""
    created = [path for path in (folder, *folder.parents) if not os.path.lexists(path)]
    files.clear_abandoned(folder, _DRAFT.format("*"))
    holder = folder / _DRAFT.format(secrets.token_hex(6))
    try:
        with contextlib.ExitStack() as stack:
            with files.needing_room(folder, files.MAKE_ROOM_FOR_OUTPUT):
                (holder / "new").mkdir(parents=True)
                stack.enter_context(files.removed_after(holder))
            yield holder / "new"
    finally:
        with contextlib.suppress(OSError):
            for path in created:
                path.rmdir()


@contextlib.contextmanager
def settled(folder: Path) -> Iterator[None]:
    """Keeps other commands from changing the folder, and finishes the moves of a killed one."""
    if not (folder.is_dir() and os.access(folder, os.R_OK)):
        yield
        return
    with files.locked(folder):
        _finish(folder)
        yield


def names_in(draft: Path) -> list[str]:
    return sorted(str(path.relative_to(draft)) for path in draft.rglob("*") if path.is_file())


def put_in_place(draft: Path, folder: Path, to_remove: Iterable[str]) -> None:
    """Within `settled`. All that needs room on the disk is done before any old file goes."""
    with files.needing_room(folder, files.MAKE_ROOM_FOR_OUTPUT):
        for inner in {Path(name).parent for name in names_in(draft)}:
            (folder / inner).mkdir(exist_ok=True)
            files.check_writable(folder / inner, "--out")
        (draft / _TO_REMOVE).write_text(json.dumps([*to_remove]))
    try:
        draft.rename(folder / _READY)
        _finish(folder)
    except KeyboardInterrupt:
        _finish(folder)
        raise


def _finish(folder: Path) -> None:
    """It can be stopped anywhere, and done again."""
    ready = folder / _READY
    if ready.is_symlink() or not ready.is_dir():
        return
    listed = files.read_left_behind(ready / _TO_REMOVE, 1 << 24)
    old = [Path(name) for name in json.loads(listed or b"[]")]
    # A folder that was passed around must not name a file elsewhere.
    old = [path for path in old if not path.is_absolute() and ".." not in path.parts]
    for path in old:
        (folder / path).unlink(missing_ok=True)
    (ready / _TO_REMOVE).unlink(missing_ok=True)
    # result.json says what the files beside it are, so it goes before them.
    for name in sorted(names_in(ready), key=lambda name: name != "result.json"):
        (folder / name).parent.mkdir(exist_ok=True)
        shutil.move(ready / name, folder / name)
    shutil.rmtree(ready)
    for inner in {path.parent for path in old} - {Path()}:
        with contextlib.suppress(OSError):
            (folder / inner).rmdir()
