"""`profile leaks`."""

from typing import Any

import click

from missrate.cli import options, output
from missrate.cli.help import GroupedCommand
from missrate.library.keywords import LeaksKeywords
from missrate.library.leaks import carry_out


@click.command("leaks", cls=GroupedCommand, usual=("out",))
@options.target
@options.of(LeaksKeywords)
def command(**given: Any) -> int:
    """List each branch and each address that depends on the secret.

    The exit status is 1 if there is one.

    \b
      profile leaks aes --impl ttable
      profile leaks compare.c --secret password
    """
    with output.calling(LeaksKeywords, given["words"], given) as call:
        report = carry_out(call)
    output.show(report, given)
    return int(any(measurement.leaks for measurement in report.result.measurements))
