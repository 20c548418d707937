"""Notices which files of a folder change while something runs."""

import os
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from missrate.host import files

MOST_ENTRIES = 5000
# Reports are written there, by this command or by another at the same time.
_OURS = ("reports", "figures", "feedback", "report.html", "result.json", "result.csv")

State = dict[Path, tuple[int, ...]]


class FolderWatch:
    """Of the working folder, nearest files first, and of some named files wherever they are."""

    def __init__(self, named: Iterable[Path] = (), ignored: Iterable[Path] = ()) -> None:
        self._named = list(named)
        self._ignored = {path.resolve() for path in ignored}
        self._folders: list[Path] = []
        self._before, self._waiting = self._named_files(), deque([Path()])
        while self._waiting and len(self._before) + len(self._folders) < MOST_ENTRIES:
            self._folders.append(self._waiting.popleft())
            found, inner = _files_in(self._folders[-1])
            self._before |= found
            self._waiting.extend(inner)

    def changed(self) -> list[str]:
        after, new_folders = self._named_files(), []
        known = {*self._folders, *self._waiting}
        for folder in self._folders:
            found, inner = _files_in(folder)
            after |= found
            new_folders += [path for path in inner if path not in known]
        # What a shell sends our own output to is not the program's doing.
        own_output = {_inode(descriptor) for descriptor in (1, 2)}
        changed = sorted(
            str(path)
            for path in self._before.keys() | after.keys()
            if self._before.get(path) != after.get(path)
            and after.get(path, (0,))[0] not in own_output
            and path.resolve() not in self._ignored
        )
        return changed + sorted(f"{path}/" for path in new_folders if _files_in(path) != ({}, []))

    def _named_files(self) -> State:
        versions = {path: files.version(path) for path in self._named}
        return {path: version for path, version in versions.items() if version and path.is_file()}


def _inode(descriptor: int) -> int | None:
    with suppress(OSError):
        return os.fstat(descriptor).st_ino
    return None


def _files_in(folder: Path) -> tuple[State, list[Path]]:
    """Its files, and the folders in it that are not hidden."""
    state, folders = {}, []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            name = entry.name
            if name in _OURS or name.startswith("missrate-") or ".partial" in name:
                continue
            if not entry.is_dir(follow_symlinks=False):
                if version := files.version(folder / name, follow_symlinks=False):
                    state[folder / name] = version
            elif not name.startswith((".", "__pycache__")):
                folders.append(folder / name)
    return state, sorted(folders)
