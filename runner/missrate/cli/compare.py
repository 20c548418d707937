"""`profile compare`."""

from typing import Any

import click

from missrate.cli import output
from missrate.cli.options import FILE
from missrate.library.compare import carry_out
from missrate.library.keywords import CompareKeywords


@click.command("compare")
@click.argument("before", type=FILE)
@click.argument("after", type=FILE)
@click.option(
    "--fail-above",
    multiple=True,
    metavar="FIGURE=RISE",
    help="Exit with 1 if it rose by more, like D1mr=5% or instructions=1000.",
)
@output.output_options
def command(**given: Any) -> int:
    """Show what changed between two results, in total, by function and by line.

    Each is a report's folder, a result.json, a cachegrind.out or the output of perf stat.

    \b
      profile compare before/ after/ --fail-above D1mr=5%
    """
    with output.calling(CompareKeywords, [given["before"], given["after"]], given) as call:
        report = carry_out(call)
    output.show(report, given)
    assert report.result.comparison
    failed = [verdict for verdict in report.result.comparison.verdicts if not verdict.passed]
    for verdict in failed if given["format"] != "table" else ():
        click.echo(f"FAILED: {verdict.text}", err=True)
    return int(bool(failed))
