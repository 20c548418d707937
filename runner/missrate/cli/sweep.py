"""`profile sweep`."""

from typing import Any

import click

from missrate.cli import options, output
from missrate.library.keywords import SweepKeywords
from missrate.library.sweep import USUAL_LINES, USUAL_WAYS, UnverifiedError, carry_out
from missrate.model.geometry import ALL_LEVELS


@click.command("sweep", cls=options.TargetCommand, usual=("out",))
@options.target_options
@options.list_option("--size", help="In bytes; A..B doubles.  [64..64K; L2 16K..2M; LL 64K..16M]")
@options.list_option("--assoc", "--ways", help=f"Ways, or `full`.  [{USUAL_WAYS}]")
@options.list_option("--line", help=f"In bytes.  [{USUAL_LINES}]")
@options.option(
    "--cache",
    "--level",
    type=click.Choice(ALL_LEVELS, case_sensitive=False),
    help="The cache that is swept.  [D1]",
)
@options.machine_options
@options.simulation_options
@options.option(
    "--verify",
    type=click.IntRange(0),
    default=0,
    metavar="N",
    help="Measure N of the points again with cachegrind.",
)
@output.jobs_option
@output.output_options
def command(**given: Any) -> None:
    """Measure every cache of a grid in one run of the program, with cachegrind's counts.

    A list of numbers among ARGS is swept too. With --predictor and no grid, predictors are.

    \b
      profile sweep aes --size 64..64K --assoc 1..16 --line 32..256
      profile sweep ijk.c,ikj.c --size 32K --assoc 8 --line 64 -- 16..256
      profile sweep rsa --predictor gshare:4..16 --predictor tage:1..64
    """
    try:
        with output.calling(SweepKeywords, given["words"], given) as call:
            report = carry_out(call)
    except UnverifiedError as error:
        output.show(error.report, given)
        raise
    output.show(report, given)
