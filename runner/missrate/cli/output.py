"""Where a command's result goes: progress, the terminal and the usual folder."""

import contextlib
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click

from missrate.cli.options import Options
from missrate.experiment.executor import Progress, no_progress
from missrate.host import resources
from missrate.library import keywords, values
from missrate.library.call import Call, recorded
from missrate.library.report import Report
from missrate.report import folder
from missrate.report.formats import terminal
from missrate.report.formats.spreadsheet import result_csv
from missrate.report.paths import Paths
from missrate.report.sections.native import how_often

_NOT_PART_OF_THE_REQUEST = ("--out", "--format", "--jobs", "-j")


def request_words() -> list[str]:
    """The command as typed, without the options that cannot change its figures."""
    words, rest = [], iter(sys.argv[1:])
    for word in rest:
        if word == "--":
            words += [word, *rest]
        elif word in _NOT_PART_OF_THE_REQUEST:
            next(rest, None)
        elif word.partition("=")[0] not in _NOT_PART_OF_THE_REQUEST:
            words.append(word)
    return words


def _usual_folder(words: Sequence[str]) -> Path:
    """Named after the words or else the whole request."""
    words = words or request_words()
    name = folder.slug(" ".join(words))
    if len(name) > 60:
        name = f"{name[:52]}-{resources.digest(words)[:7]}"
    return Path("reports") / name


@contextlib.contextmanager
def _progress() -> Iterator[Progress]:
    if not sys.stderr.isatty():
        yield no_progress
        return
    from rich import progress
    from rich.console import Console

    columns = [progress.TextColumn("{task.description}", markup=False), progress.BarColumn()]
    with progress.Progress(
        *columns,
        progress.MofNCompleteColumn(),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        transient=True,
        refresh_per_second=4,
    ) as bar:
        task = bar.add_task("Starting", total=None)
        yield lambda stage, done, total: bar.update(
            task, description=stage, completed=done, total=total
        )


@contextlib.contextmanager
def calling(kinds: type, words: Sequence[object], given: Options) -> Iterator[Call]:
    """The library's call for what was typed, with a progress bar while it lasts."""
    named = given | {"args": given.get("arguments")}
    typed = {
        name: values.plain(named[name], name)
        for name in kinds.__annotations__
        if named.get(name) not in (None, ())
    }
    with _progress() as progress:
        yield Call(
            words=tuple(map(str, words)),
            options=keywords.read("", kinds, typed),
            command=command_text(request_words()),
            request={
                name: recorded(value)
                for name, value in given.items()
                if value not in (None, "", ()) and f"--{name}" not in _NOT_PART_OF_THE_REQUEST
            },
            progress=progress,
            usual_folder=_usual_folder,
        )


def command_text(words: Sequence[str]) -> str:
    return str(recorded(shlex.join(["profile", *words])))


def show(report: Report, given: Options) -> None:
    assert report.folder
    if given["format"] == "table":
        terminal.show(report.page, Paths(report.result, report.is_stored).in_text)
        lines = [how_often(report.result), f"Report: {report.folder / 'report.html'}"]
        click.echo("\n" + "\n".join(filter(None, lines)))
        return
    if given["format"] == "markdown":
        click.echo(report.markdown(), nl=False)
        return
    as_text = folder.result_json if given["format"] == "json" else result_csv
    click.echo(as_text(report.result), nl=False)
    say(map(Paths(report.result, report.is_stored).in_text, report.notes))


def say(notes: Iterable[str]) -> None:
    for note in notes:
        click.echo(f"Note: {note}", err=True)
