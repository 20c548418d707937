"""Finds what programs did that the simulation does not model, and words the notes."""

from __future__ import annotations

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from missrate.analysis import labels
from missrate.experiment.executor import Executor
from missrate.experiment.subjects import Measured, Subject
from missrate.host.folder_watch import FolderWatch
from missrate.model.errors import MissrateError, TargetError
from missrate.model.result import Caveat, Measurement
from missrate.model.units import first_few
from missrate.targets.request import TargetRequest

if TYPE_CHECKING:
    from missrate.tools.tracer.notices import Notices

MOST_NAMED = 3
_UNCHECKED = "Whether the program uses threads, prefetches or `rep` strings was not checked"


@dataclass
class FolderChanges:
    names: list[str] = field(default_factory=list)
    is_certain: bool = False
    """Whether the program was seen to make them. An editor may have saved a file meanwhile."""

    def narrow(self, runs: Sequence[Notices], are_all_runs: bool) -> None:
        """To those that the program made. A later run may only look for a file that an unseen
        one made, so then any file that it names may be its doing."""
        written = _touched(self.names, runs, "wrote")
        possible = written if are_all_runs else written | _touched(self.names, runs, "named")
        # A later run may also write under a new name, such as one with its process's id.
        writes_elsewhere = not (are_all_runs or possible) and any(
            run.times("wrote") for run in runs
        )
        kinds = ["wrote-more"] if are_all_runs else ["wrote-more", "named-more"]
        if not (writes_elsewhere or any(run.times(kind) for run in runs for kind in kinds)):
            self.names = [name for name in self.names if name in possible]
        self.is_certain = written == set(self.names)

    def caveat(self) -> Caveat:
        doubt = "" if self.is_certain else ", unless another program did"
        named = first_few(self.names, MOST_NAMED, "; ")
        return Caveat(
            kind="folder",
            text=f"A run changed its folder ({named}){doubt}, so later runs may have "
            "done other work, now or tomorrow. --prepare COMMAND can put it back before each run.",
        )


def _touched(names: Sequence[str], runs: Sequence[Notices], kind: str) -> set[str]:
    """Only the last part of a program's path is compared, since it may have changed directory."""
    paths = {path for run in runs for path in run.paths(kind)}
    last_parts = {Path(path).name for path in paths}
    # A write through a link changes its target.
    last_parts |= {Path(os.path.realpath(path)).name for path in paths | last_parts}
    return {
        name
        for name in names
        if Path(name).name in last_parts
        # A folder that is renamed takes its files with it.
        or any(folder.name in last_parts and not folder.exists() for folder in Path(name).parents)
    }


@contextlib.contextmanager
def folder_watched(
    subjects: Sequence[Subject], target: TargetRequest, ours: Sequence[Path] = ()
) -> Iterator[FolderChanges]:
    """The changes are known once the block has ended. A failure within it is told of them."""
    changes = FolderChanges()
    if target.prepare or not any(subject.is_own_program for subject in subjects):
        yield changes
        return
    folder = FolderWatch(target.input_files(), ours)
    try:
        yield changes
    except TargetError as error:
        changes.names = folder.changed()
        if not changes.names:
            raise
        raise TargetError(f"{error} {changes.caveat().text}", error.status) from error
    changes.names = folder.changed()


def add_caveats(
    measured: Measured,
    changes: FolderChanges,
    may_run_again: bool,
    executor: Executor,
    timeout: float,
) -> list[str]:
    """Returns the notes. Cachegrind cannot tell what it met, so the recorder runs each of its
    programs once more, unless it has done so already."""
    own = [pair for pair in measured if pair[0].may_need_caveats]
    subjects = list(dict(own))
    by_cachegrind = any(measurement.engine == "cachegrind" for _, measurement in own)
    notes = []
    if by_cachegrind and changes.names and not may_run_again:
        notes.append(f"{_UNCHECKED}: that takes another run, and the folder changed.")
    elif by_cachegrind:
        notes += filter(None, executor.map("Checking", lambda s: _watch(s, timeout), subjects))
        for subject, measurement in own:
            if subject.seen.notices and measurement.machine:
                measurement.caveats = subject.seen.notices[0].caveats(measurement.machine, "")
    if not notes:
        runs = [run for subject in subjects for run in subject.seen.notices]
        changes.narrow(runs, are_all_runs=not by_cachegrind)
    for _, measurement in own if changes.names else ():
        measurement.caveats = [*measurement.caveats, changes.caveat()]
    return notes_on([measurement for _, measurement in measured]) + notes


def _watch(subject: Subject, timeout: float) -> str:
    """Returns a note if the recorder could not run the program."""
    from missrate.experiment import recording

    seen = subject.seen
    if seen.cut_short:
        return f"{_UNCHECKED}: that takes another run, and this one is partial."
    if not (seen.notices or seen.failure):
        try:
            recording.watch(subject, timeout)
        except MissrateError as error:
            seen.failure = error
    if seen.notices:
        return ""
    if isinstance(seen.failure, TargetError):
        return f"{_UNCHECKED}: that takes another run, which failed."
    return f"{_UNCHECKED}. {seen.failure}"


def notes_on(measurements: Sequence[Measurement]) -> list[str]:
    """One for each kind of caveat, with the first measurement's figures."""
    if not any(measurement.caveats for measurement in measurements):
        return []
    names = [name for name in labels.varying(measurements) if name not in labels.MACHINE_TRAITS]
    everyone = {labels.label(measurement, names) for measurement in measurements}
    by_kind: dict[str, dict[str, str]] = {}
    for measurement in measurements:
        label = labels.label(measurement, names)
        for caveat in measurement.caveats:
            by_kind.setdefault(caveat.kind, {}).setdefault(label, caveat.text)
    notes = []
    for texts in by_kind.values():
        (first, text), *others = texts.items()
        if texts.keys() == everyone and len(set(texts.values())) == 1:
            notes.append(text)
        else:
            named = first_few([name for name, _ in others], MOST_NAMED, "; ")
            also = f" The like holds for {named}." if others else ""
            notes.append(f"{first}: {text}{also}")
    return notes
