"""`profile compare`."""

from typing import Any

import click

from missrate.cli import options, output
from missrate.library.compare import carry_out
from missrate.library.keywords import CompareKeywords


@click.command("compare")
@click.argument("before", type=options.FILE)
@click.argument("after", type=options.FILE)
@options.of(CompareKeywords, "markdown")
def command(**given: Any) -> int:
    """Show what changed between two results, in total, by function and by line.

    Each is a report's folder, a result.json, a cachegrind.out or the output of perf stat.
    A gate on a function takes its own cost; blur:inclusive_misses=5% adds its callees.

    \b
      profile compare before/ after/ --fail-above D1mr=5%
      profile compare before/ after/ --fail-above blur:misses=5% --format markdown
    """
    with output.calling(CompareKeywords, [given["before"], given["after"]], given) as call:
        report = carry_out(call)
    output.show(report, given)
    assert report.result.comparison
    failed = [verdict for verdict in report.result.comparison.verdicts if not verdict.passed]
    for verdict in failed if given["format"] != "table" else ():
        click.echo(f"FAILED: {verdict.text}", err=True)
    return int(bool(failed))
