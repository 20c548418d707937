"""Keeps each finished piece of a long command, so that an interrupted one resumes."""

import shutil
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic_core import to_json

from missrate.experiment.prepared import DEFAULT_TIMEOUT, prepare
from missrate.experiment.subjects import Subject
from missrate.host import resources
from missrate.host.resources import Kept
from missrate.model.machine import Machine
from missrate.model.record import Record
from missrate.model.result import Measurement


class Simulated(Record):
    passes: list[list[Measurement]]

    def is_whole(self) -> bool:
        return not any(measurement.partial for some in self.passes for measurement in some)


@dataclass(frozen=True)
class Journal:
    folder: Path

    def pieces(self) -> int:
        return len(list(self.folder.glob("*.json")))

    def once(
        self,
        key: Iterable[str | bytes],
        record: type[Kept],
        work: Callable[[], Kept],
        is_finished: Callable[[Kept], bool] = lambda _: True,
    ) -> Kept:
        path = self.folder / f"{resources.digest(key)}.json"
        if earlier := resources.recall(path, record):
            return earlier
        done = work()
        if is_finished(done):
            resources.remember(path, done)
        return done

    def simulated_once(
        self,
        subject: Subject,
        machines: Sequence[Machine],
        tools: dict[str, str],
        work: Callable[[], list[list[Measurement]]],
    ) -> list[list[Measurement]]:
        """The key is all that a simulation's counts depend on."""
        program = prepare(subject.variant, DEFAULT_TIMEOUT).program
        start = subject.variant.measurement()
        asked = start, machines, subject.focus, program.arguments, program.environment, tools
        key = program.executable.read_bytes(), program.stdin, to_json(asked)
        return self.once(
            key, Simulated, lambda: Simulated(passes=work()), Simulated.is_whole
        ).passes

    def discard(self) -> None:
        """Once all is reported. The next run measures anew."""
        shutil.rmtree(self.folder, ignore_errors=True)
