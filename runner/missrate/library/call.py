"""One use of a command, from Python or from the command line."""

import contextlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

from missrate.experiment.executor import Executor, Progress, no_progress
from missrate.host import probe, remembered
from missrate.library import keywords, values
from missrate.library.report import Report, check_folder, only_our_errors
from missrate.model.errors import InputError
from missrate.model.partial import PartialError
from missrate.model.result import Result

Request = TypeVar("Request")


@dataclass(frozen=True)
class Call:
    words: tuple[str, ...]
    """What stands before the options: a target, a study's name, and so on."""
    options: Mapping[str, Any]
    """Those that were given, as keywords.read returns them."""
    command: str
    """How it was asked for, which the result records along with `request`."""
    request: dict[str, Any]
    progress: Progress = no_progress
    usual_folder: Callable[[Sequence[str]], Path] | None = None
    """Where the report goes without `out`, given words to name it after. Otherwise nowhere."""

    def executor(self) -> Executor:
        return Executor(self.options.get("jobs") or probe.core_count(), self.progress)

    def given(self, *names: str) -> dict[str, Any]:
        return {name: self.options[name] for name in names if name in self.options}

    def filled(self, request: type[Request], **others: Any) -> Request:
        """A request whose fields have the options of their own names, unless `others` has them."""
        return request(**(self.given(*request.__annotations__) | others))

    def folder(
        self,
        inputs: Iterable[Path] = (),
        named_after: Sequence[str] = (),
        may_be_grading: bool = False,
    ) -> Path | None:
        """Checked before any work is done."""
        out: Path | None = self.options.get("out")
        if not out and self.usual_folder:
            out = self.usual_folder(named_after)
        if out:
            check_folder(out, inputs, may_be_grading)
        return out

    def stamp(self, result: Result) -> None:
        if not result.command:
            result.command, result.request = self.command, self.request

    def finish(
        self,
        result: Result,
        out: Path | None,
        inputs: Iterable[Path] = (),
        error: PartialError | None = None,
    ) -> Report:
        """The `error` that came with a partial result is raised once the report is written."""
        self.stamp(result)
        report = Report(result, inputs)
        if out:
            report.write(out)
        if error:
            error.report = report
            raise error
        return report


@contextlib.contextmanager
def from_python(
    function: str,
    kinds: type,
    words: Sequence[object],
    given: Mapping[str, object],
    needs_words: bool = True,
) -> Iterator[Call]:
    if needs_words and not words:
        raise InputError(f"missrate.{function} needs something to work on as its first argument.")
    plain = {name: values.plain(value, name) for name, value in given.items()}
    options = keywords.read(function, kinds, plain)
    texts = tuple(values.comma_list(values.plain(word, function), function) for word in words)
    # As on the command line, what cannot change a figure is not recorded.
    asked = {name: plain[name] for name in options if name not in ("out", "jobs")}
    written = [*map(repr, texts), *(f"{name}={value!r}" for name, value in asked.items())]
    command = f"missrate.{function}({', '.join(written)})"
    request = {name: recorded(value) for name, value in {"words": [*texts], **asked}.items()}
    remembered.forget()
    with only_our_errors():
        yield Call(texts, options, command, request)


def recorded(value: object) -> object:
    """As result.json can hold it: a file's name need not be valid UTF-8."""
    if isinstance(value, tuple | list):
        return [*map(recorded, value)]
    if isinstance(value, dict):
        return {recorded(name): recorded(each) for name, each in value.items()}
    if isinstance(value, int | float):
        return value
    return str(value).encode(errors="replace").decode()
