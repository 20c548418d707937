"""Finds what programs did that the simulation does not model, and words the notes."""

import contextlib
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

    def caveat(self) -> Caveat:
        return Caveat(
            kind="folder",
            text=f"A run changed its folder ({_some(self.names)}), so later runs may have done "
            "other work, now or tomorrow. --prepare COMMAND can put it back before each run.",
        )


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
    if unwatched and changes.names and not may_run_again:
        notes.append(f"{_UNCHECKED}: that takes another run, and this one changed its folder.")
    elif unwatched:
        found = executor.map("Checking", lambda s: _watched(s, timeout), [*unwatched.values()])
        by_subject = dict(zip(unwatched, found, strict=True))
        notes += [each for each in found if isinstance(each, str)]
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
