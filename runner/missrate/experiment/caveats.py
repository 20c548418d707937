"""Finds what programs did that the simulation does not model, and words the notes."""

import contextlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from missrate.analysis import labels
from missrate.experiment.executor import Executor
from missrate.experiment.prepared import prepare
from missrate.experiment.subjects import Subject
from missrate.host.folder_watch import FolderWatch
from missrate.model.errors import MissrateError, TargetError
from missrate.model.program import Layout
from missrate.model.result import Caveat, Measurement
from missrate.targets.request import TargetRequest
from missrate.tools.tracer.notices import Notices, read_notices
from missrate.tools.tracer.simulate import watch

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
        return Caveat(
            kind="folder",
            text=f"A run changed its folder ({_some(self.names)}){doubt}, so later runs may have "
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
    if target.prepare or not any(each.is_own_program for each in subjects):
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
    measured: Sequence[tuple[Subject, Measurement]],
    changes: FolderChanges,
    may_run_again: bool,
    executor: Executor,
    timeout: float,
) -> list[str]:
    """Returns the notes. Cachegrind cannot tell what it met, so the tracer's tool runs each of its
    programs once more, simulating nothing."""
    own = [(subject, each) for subject, each in measured if subject.may_need_caveats]
    unwatched = {id(s): s for s, each in own if each.engine == "cachegrind"}
    notes = []
    runs = [run for subject, _ in own for run in subject.notices]
    if not unwatched:
        changes.narrow(runs, are_all_runs=True)
    elif changes.names and not may_run_again:
        notes.append(f"{_UNCHECKED}: that takes another run, and the folder changed.")
    else:
        found = executor.map("Checking", lambda s: _watched(s, timeout), [*unwatched.values()])
        by_subject = dict(zip(unwatched, found, strict=True))
        notes += [each for each in found if isinstance(each, str)]
        if not notes:
            later = [run for run in found if isinstance(run, Notices)]
            changes.narrow([*runs, *later], are_all_runs=False)
        for subject, measurement in own:
            if isinstance(notices := by_subject.get(id(subject)), Notices) and measurement.machine:
                measurement.caveats = notices.caveats(measurement.machine, "")
    for _, measurement in own if changes.names else ():
        measurement.caveats = [*measurement.caveats, changes.caveat()]
    return notes_on([each for _, each in measured]) + notes


def _watched(subject: Subject, timeout: float) -> Notices | str:
    """Or a note on why not."""
    try:
        return read_notices(watch(prepare(subject.variant, timeout).program, Layout()).log)
    except TargetError:
        return f"{_UNCHECKED}: that takes another run, which failed."
    except MissrateError as error:
        return f"{_UNCHECKED}. {error}"


def notes_on(measurements: Sequence[Measurement]) -> list[str]:
    """One for each kind of caveat, with the first measurement's figures."""
    if not any(each.caveats for each in measurements):
        return []
    names = [name for name in labels.varying(measurements) if name not in labels.MACHINE_TRAITS]
    everyone = {labels.label(each, names) for each in measurements}
    by_kind: dict[str, dict[str, str]] = {}
    for each in measurements:
        for caveat in each.caveats:
            by_kind.setdefault(caveat.kind, {}).setdefault(labels.label(each, names), caveat.text)
    notes = []
    for texts in by_kind.values():
        (first, text), *others = texts.items()
        if texts.keys() == everyone and len(set(texts.values())) == 1:
            notes.append(text)
        else:
            also = f" The like holds for {_some([name for name, _ in others])}." if others else ""
            notes.append(f"{first}: {text}{also}")
    return notes


def _some(names: Sequence[str]) -> str:
    more = f" and {len(names) - MOST_NAMED:,} more" if len(names) > MOST_NAMED else ""
    return "; ".join(names[:MOST_NAMED]) + more
