"""`missrate.study` and `profile study`."""

from __future__ import annotations

from typing import TYPE_CHECKING

from missrate.experiment import study as experiment
from missrate.experiment.journal import Journal
from missrate.experiment.study_file import load_study
from missrate.host import resources
from missrate.library.call import Call, from_python
from missrate.library.keywords import Working
from missrate.library.report import Report
from missrate.library.values import Name
from missrate.model.partial import attempt

if TYPE_CHECKING:
    from typing_extensions import Unpack


def study(name: Name, **options: Unpack[Working]) -> Report:
    """Runs a saved experiment, by its name or its file. With `out`, an interrupted one resumes.

    >>> missrate.study("rsa-cache")
    """
    with from_python("study", Working, [name], options) as call:
        return carry_out(call)


def carry_out(call: Call) -> Report:
    (name,) = call.words
    path, file = load_study(name)
    out = call.folder([path])
    journal = Journal(out / ".unfinished") if out else None
    result, error = attempt(experiment.study, path, file, call.executor(), journal)
    result.notes += resources.which_was_used("studies", name, "study")
    report = call.finish(result, out, [path], error)
    if journal:
        journal.discard()
    return report
