"""`profile report`."""

from typing import Any

import click

from missrate.cli import options, output
from missrate.library.keywords import Saving
from missrate.library.load import carry_out


@click.command("report")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=options.FILE)
@options.of(Saving)
def command(**given: Any) -> None:
    """Redraw a result.json, or make a report from cachegrind.out and perf stat output.

    \b
      profile report reports/run-aes/result.json
      profile report cachegrind.out.1234 perf.txt
    """
    with output.calling(Saving, given["files"], given) as call:
        report = carry_out(call)
    output.show(report, given)
