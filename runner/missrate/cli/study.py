"""`profile study`."""

import shlex
from pathlib import Path
from typing import Any

import click

from missrate.cli import output
from missrate.cli.options import Options
from missrate.experiment.journal import Journal
from missrate.experiment.study import study
from missrate.experiment.study_file import load_study
from missrate.host import resources
from missrate.model.result import Result
from missrate.report import folder
from missrate.report.pages.study_page import index_page


@click.command("study")
@click.argument("name", metavar="NAME|FILE.toml")
@output.jobs_option
@output.output_options
def command(**given: Any) -> None:
    """Run a saved experiment and write one report. An interrupted study resumes.

    `all` runs every study that ships, and writes an index page.

    \b
      profile study rsa-cache
      profile study my-lab.toml
    """
    if given["name"].lower() != "all":
        _run(given)
        return
    top = given["out"] or Path("reports")
    done = [
        (name, _run(given | {"name": name, "out": top / name}, shipped=True))
        for name in resources.shipped("studies")
    ]
    folder.write_page(top / "index.html", index_page(done))
    click.echo(f"Index: {top / 'index.html'}", err=given["format"] != "table")


def _run(given: Options, shipped: bool = False) -> Result:
    name = resources.prefer_shipped("studies", given["name"]) if shipped else given["name"]
    path, file = load_study(name)
    out = output.out_folder(given, [path])
    journal = Journal(out / ".unfinished")
    with output.executor(given) as executor:
        result = study(path, file, executor, journal)
    result.notes += resources.which_was_used("studies", name, "study")
    output.stamp(result, given)
    result.command = shlex.join(["profile", "study", result.request["name"]])
    output.deliver(result, out, given)
    journal.discard()
    return result
