"""Where a command's result goes: progress, the terminal and the report's folder."""

import contextlib
import shlex
import sys
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import click

from missrate.cli.options import FILE, Options, together
from missrate.experiment.executor import Executor
from missrate.host import files, probe, resources
from missrate.model.result import Result
from missrate.report import folder
from missrate.report.formats import terminal
from missrate.report.formats.spreadsheet import result_csv
from missrate.report.kinds import page_for

_NOT_PART_OF_THE_REQUEST = ("--out", "--format", "--jobs", "-j")

out_option = click.option("--out", type=FILE, metavar="DIR", help="The report's folder.")
jobs_option = click.option(
    "--jobs", "-j", type=click.IntRange(1, 1024), metavar="N", help="Jobs at once.  [every core]"
)
output_options = together(
    out_option,
    click.option(
        "--format",
        type=click.Choice(["table", "json", "csv"], case_sensitive=False),
        default="table",
        help="What to print.",
    ),
)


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


def out_folder(options: Options, inputs: Iterable[Path] = (), words: Sequence[str] = ()) -> Path:
    """Named after the words or else the whole request, and checked before any work is done."""
    words = words or request_words()
    name = folder.slug(" ".join(words))
    if len(name) > 60:
        name = f"{name[:52]}-{resources.digest(words)[:7]}"
    out: Path = options["out"] or Path("reports") / name
    files.check_writable(out, "--out")
    files.refuse_to_overwrite([out / each for each in folder.RESULT_FILES], inputs, "--out")
    return out


@contextlib.contextmanager
def executor(options: Options) -> Iterator[Executor]:
    jobs = options.get("jobs") or probe.core_count()
    if not sys.stderr.isatty():
        yield Executor(jobs)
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
        yield Executor(
            jobs,
            lambda stage, done, total: bar.update(
                task, description=stage, completed=done, total=total
            ),
        )


def stamp(result: Result, options: Options) -> None:
    if not result.command:
        result.command = _storable(shlex.join(["profile", *request_words()]))
        result.request = {
            name: [*map(_storable, value)] if isinstance(value, tuple) else _plain(value)
            for name, value in options.items()
            if value not in (None, "", ()) and f"--{name}" not in _NOT_PART_OF_THE_REQUEST
        }


def deliver(result: Result, out: Path, options: Options, keep_json: bool = False) -> None:
    stamp(result, options)
    page = page_for(result)
    folder.write_result(out, result, page, keep_json)
    if options["format"] == "table":
        terminal.show(page)
        click.echo(f"\nReport: {out / 'report.html'}")
        return
    as_text = folder.result_json if options["format"] == "json" else result_csv
    click.echo(as_text(result), nl=False)
    for note in result.notes:
        click.echo(f"Note: {note}", err=True)


def _plain(value: object) -> object:
    return value if isinstance(value, int | float) else _storable(value)


def _storable(value: object) -> str:
    return str(value).encode(errors="replace").decode()
