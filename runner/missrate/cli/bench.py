"""`profile bench`."""

from typing import Any

import click

from missrate.cli import options, output
from missrate.library.bench import carry_out
from missrate.library.keywords import BenchKeywords


@click.command("bench")
@click.argument("words", metavar="KERNEL", nargs=-1, required=True)
@options.of(BenchKeywords)
def command(**given: Any) -> None:
    """Time every implementation of a kernel natively, in cycles a byte or an operation.

    \b
      profile bench aes --peers
      profile bench salsa20 --bytes 64..1M
      profile bench rsa --bits 1024,2048 --impl montgomery,mulx
    """
    with output.calling(BenchKeywords, given["words"], given) as call:
        report = carry_out(call)
    output.show(report, given)
