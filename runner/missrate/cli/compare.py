"""`profile compare`."""

from typing import Any

import click

from missrate.analysis.changes import compare, parse_gate
from missrate.cli import output
from missrate.cli.options import FILE
from missrate.experiment import saved
from missrate.model.units import split_list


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
    gates = [
        parse_gate(each)
        for text in given["fail_above"]
        for each in split_list(text, "--fail-above")
    ]
    before, after = given["before"], given["after"]
    out = output.out_folder(given, map(saved.file_of, (before, after)))
    result = compare(saved.load(before), saved.load(after), (str(before), str(after)), gates)
    output.deliver(result, out, given)
    assert result.comparison
    failed = [verdict for verdict in result.comparison.verdicts if not verdict.passed]
    for verdict in failed if given["format"] != "table" else ():
        click.echo(f"FAILED: {verdict.text}", err=True)
    return int(bool(failed))
