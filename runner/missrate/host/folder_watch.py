"""Notices which files of a folder change while something runs."""

import os
from collections import deque
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

MOST_ENTRIES = 5000
# Reports are written there, by this command or by another at the same time.
_OURS = ("reports", "figures", "feedback", "report.html", "result.json", "result.csv")

State = dict[Path, tuple[int, int, int]]


class FolderWatch:
    """Of the working folder, nearest files first, and of some named files wherever they are."""

    def __init__(self, named: Iterable[Path] = (), ignored: Iterable[Path] = ()) -> None:
        self._named = list(named)
        self._ignored = {path.resolve() for path in ignored}
        self._folders: list[Path] = []
        self._before = self._first_look()

    def changed(self) -> list[str]:
        after = self._named_files()
        for folder in self._folders:
            after |= _files_in(folder)[0]
        # What a shell sends our own output to is not the program's doing.
        own_output = {_inode(descriptor) for descriptor in (1, 2)}
        return (
            sorted(
                str(path)
                for path in self._before.keys() | after.keys()
                if self._before.get(path) != after.get(path)
                and after.get(path, (0,))[0] not in own_output
                and path.resolve() not in self._ignored
            )
            + self._in_new_folders()
        )

    def _first_look(self) -> State:
        state, self._waiting = self._named_files(), deque([Path()])
        while self._waiting and len(state) + len(self._folders) < MOST_ENTRIES:
            self._folders.append(self._waiting.popleft())
            found, folders = _files_in(self._folders[-1])
            state |= found
            self._waiting.extend(folders)
        return state

    def _in_new_folders(self) -> list[str]:
        known = {*self._folders, *self._waiting}
        new = [
            each for folder in self._folders for each in _files_in(folder)[1] if each not in known
        ]
        return sorted(f"{folder}/" for folder in new if _files_in(folder) != ({}, []))

    def _named_files(self) -> State:
        state: State = {}
        for path in self._named:
            with suppress(OSError):
                state |= {path: _mark(path.stat())} if path.is_file() else {}
        return state


def _mark(status: os.stat_result) -> tuple[int, int, int]:
    return status.st_ino, status.st_size, status.st_mtime_ns


def _inode(descriptor: int) -> int | None:
    with suppress(OSError):
        return os.fstat(descriptor).st_ino
    return None


def _files_in(folder: Path) -> tuple[State, list[Path]]:
    """Its files, and the folders in it that are not hidden."""
    state, folders = {}, []
    with suppress(OSError), os.scandir(folder) as entries:
        for entry in entries:
            if (
                entry.name in _OURS
                or entry.name.startswith("missrate-")
                or ".partial" in entry.name
            ):
                continue
            if not entry.is_dir(follow_symlinks=False):
                with suppress(OSError):
                    state[folder / entry.name] = _mark(entry.stat(follow_symlinks=False))
            elif not entry.name.startswith((".", "__pycache__")):
                folders.append(folder / entry.name)
    return state, sorted(folders)
