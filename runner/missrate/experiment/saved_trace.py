"""--save-trace."""

import contextlib
from collections.abc import Iterator
from pathlib import Path

from missrate.experiment.simulation import Saving
from missrate.host import files
from missrate.model.errors import InputError
from missrate.model.result import Measurement
from missrate.model.units import plural
from missrate.targets.request import TargetRequest
from missrate.tools.tracer import trace_file

USUAL_FORMAT = "lackey"


def check(path: Path | None, target: TargetRequest, subjects: int) -> None:
    if path is None:
        return
    if subjects > 1:
        raise InputError("--save-trace holds one run. Give no lists of targets or their options.")
    if path.is_dir() or (path.exists() and not path.is_file()):
        raise InputError(f"--save-trace {path} is not a plain file. Name one, like run.trace.")
    files.refuse_to_overwrite([path], target.input_files(), "--save-trace")
    files.check_writable(path.parent, "--save-trace")


@contextlib.contextmanager
def saving(path: Path | None, target: TargetRequest) -> Iterator[Saving | None]:
    if path is None:
        yield None
        return
    with trace_file.saving(path) as descriptor:
        yield Saving(target.trace_format or USUAL_FORMAT, descriptor)


def notes(path: Path | None, measurement: Measurement) -> list[str]:
    if not (saved := measurement.saved_trace):
        return []
    sentences = [f"The trace is in {path}, in the format {saved.format}."]
    if saved.modifies and saved.format not in ("addresses", "branches"):
        sentences.append(
            f"Read back, it has {plural(saved.modifies, 'more write')}: an instruction that reads "
            "and writes the same bytes is one read here, and both in a trace."
        )
    if saved.format not in (USUAL_FORMAT, "branches"):
        sentences.append("That format has no sizes, so no access in it straddles two lines.")
    if saved.gaps:
        sentences.append(
            f"What ran between the calls of {measurement.function} is left out, so the trace may "
            "miss less or more than this run."
        )
    return [" ".join(sentences)]
