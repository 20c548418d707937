"""`profile leaks`."""

from typing import Any

import click

from missrate.cli import options, output
from missrate.experiment.leaks import LeaksRequest, leaks
from missrate.model.units import split_list


@click.command("leaks", cls=options.TargetCommand)
@options.target_options
@click.option("--secret", multiple=True, metavar="SYMBOL,..", help="Your program's secret data.")
@click.option("--function", default="", metavar="NAME", help="List only it and its callees.")
@output.jobs_option
@output.output_options
def command(**given: Any) -> int:
    """List each branch and each address that depends on the secret.

    The exit status is 1 if there is one.

    \b
      profile leaks aes --impl ttable
      profile leaks compare.c --secret password
    """
    request = LeaksRequest(
        target=options.target_request(given),
        secrets=[name for text in given["secret"] for name in split_list(text, "--secret")],
        function=given["function"],
        timeout=given["timeout"],
    )
    out = output.out_folder(given, request.target.input_files())
    with output.executor(given) as executor:
        result = leaks(request, executor)
    output.deliver(result, out, given)
    return int(any(measurement.leaks for measurement in result.measurements))
