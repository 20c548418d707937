"""`profile step`."""

from typing import Any

import click

from missrate.cli import options, output
from missrate.host.csv_file import to_csv
from missrate.library.keywords import StepKeywords
from missrate.library.report import Report
from missrate.library.step import carry_out
from missrate.model.steps import MOST_STEPS
from missrate.report.formats import terminal
from missrate.report.formats.spreadsheet import side_tables
from missrate.report.step import worksheet


@click.command("step", cls=options.TargetCommand, usual=("D1", "only", "out"))
@click.argument("words", metavar="[TARGET...] [-- ARGS]", nargs=-1)
@options.list_option("--addresses", help="In place of TARGET: 3,180,0x2b; w180 is a write.")
@options.option(
    "--word", type=click.Choice([1, 2, 4, 8, 16]), help="They address words of this many bytes."
)
@options.option("--first", type=click.IntRange(1, 10**18), metavar="N", help="Start here.  [1]")
@options.option(
    "--count", type=click.IntRange(1, MOST_STEPS), metavar="N", help=f"How many.  [{MOST_STEPS}]"
)
@options.option("--branches", is_flag=True, help="Follow a program's branches, not its data.")
@options.option("--worksheet", is_flag=True, help="Print the exercise blank, with its key apart.")
@options.machine_options
@options.simulation_options
@options.building_options
@options.run_options
@options.repeat_option(None)
@output.jobs_option
@output.output_options
def command(**given: Any) -> None:
    """Follow accesses through a cache one by one: as a table, and on a page that plays them.

    TARGET is whatever `profile run` takes. A trace of branches goes through a predictor.

    \b
      profile step --addresses 3,180,43,2,191 --word 4 --D1 64,1,8
      profile step transpose.c --function transpose --only A,B --D1 1K,1,32
      profile step branches.txt --predictor bimodal:4
    """
    with output.calling(StepKeywords, given["words"], given) as call:
        report = carry_out(call)
    if given["format"] == "csv":
        _print_csv(report, given["worksheet"])
    elif given["format"] == "table" and given["worksheet"]:
        assert report.folder
        terminal.show(worksheet.sheet(report.result, with_answers=False))
        for note in report.notes:
            click.echo(f"Note: {note}")
        click.echo(f"\nWorksheet: {report.folder / worksheet.BLANK}")
        click.echo(f"Answer key: {report.folder / worksheet.KEY}")
        click.echo(f"Report: {report.folder / 'report.html'}")
    else:
        output.show(report, given)


def _print_csv(report: Report, is_blank: bool) -> None:
    if is_blank:
        click.echo(to_csv(worksheet.blank_rows(report.result)), nl=False)
    else:
        click.echo(to_csv(side_tables(report.result)["steps"]), nl=False)
    for note in report.notes:
        click.echo(f"Note: {note}", err=True)
