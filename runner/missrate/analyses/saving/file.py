"""The file of --save-trace: its checks, its format and the note about it."""

import contextlib
from collections.abc import Iterator, Sequence
from pathlib import Path

from missrate.analyses.saving.request import Saving
from missrate.experiment.subjects import Subject
from missrate.host import files
from missrate.model.errors import InputError
from missrate.model.machine import Machine
from missrate.model.result import Measurement
from missrate.model.units import plural
from missrate.recorders import trace_file
from missrate.targets.request import TargetRequest
from missrate.tools.tracer.trace_formats import FORMATS


def check(path: Path, target: TargetRequest, subjects: int) -> None:
    if subjects > 1:
        raise InputError("--save-trace holds one run. Give no lists of targets or their options.")
    if path.is_dir() or (path.exists() and not path.is_file()):
        raise InputError(f"--save-trace {path} is not a plain file. Name one, like run.trace.")
    files.refuse_to_overwrite([path], target.input_files(), "--save-trace")
    files.check_writable(path.parent, "--save-trace")


@contextlib.contextmanager
def saving(path: Path, asked_format: str, subject: Subject, machine: Machine) -> Iterator[Saving]:
    # Lackey's format has no place for cores or for branches.
    usual = "cores" if machine.cores > 1 else "lackey"
    if subject.trace and subject.trace.format == "branches":
        usual = "branches"
    with trace_file.saving(path) as descriptor:
        yield Saving(asked_format or usual, descriptor)


def notes(path: Path, measurements: Sequence[Measurement]) -> list[str]:
    measurement = measurements[0]
    saved = measurement.saved_trace
    assert saved
    sentences = [f"The trace is in {path}, in the format {saved.format}."]
    cores, *other_cores = (run.machine.cores for run in measurements if run.machine)
    if set(other_cores) - {cores}:
        sentences.append(f"It is of the first run, on {plural(cores or 1, 'core')}.")
    if cores > 1 and saved.format != "cores":
        sentences.append(
            "That format names no cores, so all of them are one when it is read back. "
            "--trace cores keeps them apart."
        )
    if saved.format == "cores" and "Ir" in measurement.counts:
        sentences.append("It holds the data accesses, and no instruction fetches.")
    if saved.modifies and saved.format not in ("addresses", "branches"):
        sentences.append(
            f"Read back, it has {plural(saved.modifies, 'more write')}: an instruction that reads "
            "and writes the same bytes is one read here, and both in a trace."
        )
    if saved.format != "branches" and not FORMATS[saved.format].has_sizes:
        sentences.append("That format has no sizes, so no access in it straddles two lines.")
    if saved.gaps:
        sentences.append(
            f"What ran between the calls of {measurement.function} is left out, so the trace may "
            "miss less or more than this run."
        )
    return [" ".join(sentences)]
