"""`missrate.load` and `profile report`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from missrate.experiment import saved
from missrate.host import files
from missrate.library.call import Call, from_python
from missrate.library.keywords import Saving
from missrate.library.report import Report
from missrate.library.values import Name
from missrate.model.errors import InputError

if TYPE_CHECKING:
    from typing_extensions import Unpack


def load(*paths: Name, **options: Unpack[Saving]) -> Report:
    """Reads a report's folder, a result.json, a cachegrind.out or the output of perf stat.

    >>> missrate.load("reports/run-aes")
    """
    with from_python("load", Saving, paths, options) as call:
        return carry_out(call)


def carry_out(call: Call) -> Report:
    paths = [saved.file_of(Path(word)) for word in call.words]
    given = call.options.get("out")
    in_place = bool(given and [given.resolve() / "result.json"] == [p.resolve() for p in paths])
    out = call.folder([] if in_place else paths, may_be_grading=True)
    version = files.version(paths[0])
    result = saved.load_together(paths)
    call.stamp(result)
    report = Report(result, paths)
    report.is_stored = True
    try:
        _ = report.page
    except (AssertionError, ArithmeticError, LookupError, StopIteration, ValueError) as error:
        raise InputError(f"{paths[0]} lacks parts of a `{result.kind}` result.") from error
    if out:
        report.write(out, version if in_place else None)
    return report
