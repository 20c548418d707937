"""Asks the simulator to write what it is fed to a file, with the checks and the note on that."""

import contextlib
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from missrate.analyses.base import Analysis, Traced
from missrate.experiment.subjects import Subject
from missrate.host import files
from missrate.model.errors import InputError
from missrate.model.machine import Machine
from missrate.model.result import Measurement, SavedTrace
from missrate.model.units import plural
from missrate.targets.request import TargetRequest
from missrate.tools.tracer.compression import CHUNK_BYTES, COMPRESSIONS
from missrate.tools.tracer.plan import Plan, word
from missrate.tools.tracer.trace_formats import FORMATS

SAVED_DESCRIPTOR = 3


@dataclass(frozen=True)
class Saving(Analysis):
    name = "saving"

    format: str
    descriptor: int

    def words(self, plan: Plan) -> list[str]:
        return [word("save", format=self.format, descriptor=SAVED_DESCRIPTOR)]

    def descriptors(self) -> dict[int, int]:
        return {SAVED_DESCRIPTOR: self.descriptor}

    def add_to(self, run: Traced, subject: Subject) -> None:
        (differences,) = run.findings.answers("save", dict[str, int])
        run.measurement.saved_trace = SavedTrace(format=self.format, **differences)


def check(path: Path, target: TargetRequest, subjects: int) -> None:
    if subjects > 1:
        raise InputError("--save-trace holds one run. Give no lists of targets or their options.")
    if path.is_dir() or (path.exists() and not path.is_file()):
        raise InputError(f"--save-trace {path} is not a plain file. Name one, like run.trace.")
    files.refuse_to_overwrite([path], target.input_files(), "--save-trace")
    files.check_writable(path.parent, "--save-trace")


@contextlib.contextmanager
def saving(path: Path, asked_format: str, subject: Subject, machine: Machine) -> Iterator[Saving]:
    """The file appears whole or not at all, and is compressed if its suffix says so."""
    # Lackey's format has no place for cores or for branches.
    usual = "cores" if machine.cores > 1 else "lackey"
    if subject.trace and subject.trace.format == "branches":
        usual = "branches"
    path.parent.mkdir(parents=True, exist_ok=True)
    packers = {compression.suffix: compression.open for compression in COMPRESSIONS}
    with tempfile.TemporaryDirectory(prefix=".", suffix=".partial", dir=path.parent) as folder:
        written = Path(folder, "trace")
        with written.open("wb") as file:
            yield Saving(asked_format or usual, file.fileno())
        if packer := packers.get(path.suffix.lower()):
            with written.open("rb") as plain, packer(Path(folder, path.name), "wb") as packed:
                shutil.copyfileobj(plain, packed, CHUNK_BYTES)
            written = Path(folder, path.name)
        written.replace(path)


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
