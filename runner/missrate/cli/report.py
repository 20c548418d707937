"""`profile report`."""

from typing import Any

import click

from missrate.cli import output
from missrate.cli.options import FILE
from missrate.experiment import saved
from missrate.model.errors import InputError
from missrate.report.kinds import PAGES, page_for


@click.command("report")
@click.argument("files", metavar="FILE...", nargs=-1, required=True, type=FILE)
@output.output_options
def command(**given: Any) -> None:
    """Redraw a result.json, or make a report from cachegrind.out and perf stat output.

    \b
      profile report reports/run-aes/result.json
      profile report cachegrind.out.1234 perf.txt
    """
    paths = [saved.file_of(path) for path in given["files"]]
    in_place = (
        len(paths) == 1
        and given["out"]
        and paths[0].resolve() == given["out"].resolve() / "result.json"
    )
    out = output.out_folder(given, [] if in_place else paths)
    result = saved.load_together(paths)
    if result.kind not in PAGES:
        raise InputError(f"{paths[0]} is the result of `{result.kind}`, which this missrate lacks.")
    try:
        page_for(result)
    except (AssertionError, ArithmeticError, LookupError, StopIteration, ValueError) as error:
        raise InputError(f"{paths[0]} lacks parts of a `{result.kind}` result.") from error
    output.deliver(result, out, given, keep_json=bool(in_place))
