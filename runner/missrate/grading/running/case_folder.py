"""The folder that one case runs in. Where code may open files, each case has a new one, with
nothing but the program and that case's own data."""

import os
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path

from missrate.grading.building.workshop import make_parents
from missrate.grading.setting import data_files
from missrate.grading.setting.task import Task, Trial
from missrate.host import files
from missrate.host.sandbox import put, take_back


@dataclass(frozen=True)
class CaseFolder:
    path: Path
    lent: Mapping[int, int]
    """Standard input, if that is one of the data files."""


@contextmanager
def for_case(built: Path, names: Sequence[str], task: Task, trial: Trial) -> Iterator[CaseFolder]:
    """`names` are the files of the folder `built` that the run needs."""
    if not task.uses_files:
        yield CaseFolder(built, {})
        return
    take_back(built)
    with files.scratch_folder() as folder, ExitStack() as opened:
        for name in names:
            put(folder, name, built / name)
        put_data(folder, trial)
        stdin = (folder / trial.stdin_name).open("rb") if trial.stdin_name else None
        yield CaseFolder(folder, {0: opened.enter_context(stdin).fileno()} if stdin else {})


def put_data(folder: Path, trial: Trial) -> None:
    """Copies, so that nothing which a program does can reach the cache."""
    copied: dict[Path, Path] = {}
    for name, content in data_files.contents(trial.data).items():
        make_parents(folder, name)
        if content in copied:
            os.link(copied[content], folder / name)
        else:
            put(folder, name, content)
            (folder / name).chmod(0o444)
            copied[content] = folder / name


def input_path(trial: Trial) -> Path | None:
    return data_files.contents(trial.data)[trial.stdin_name] if trial.stdin_name else None
