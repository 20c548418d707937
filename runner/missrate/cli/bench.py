"""`profile bench`."""

from typing import Any

import click

from missrate.cli import options, output
from missrate.experiment.bench import DEFAULT_SAMPLES
from missrate.library.bench import carry_out
from missrate.library.keywords import BenchKeywords


@click.command("bench")
@click.argument("words", metavar="KERNEL", nargs=-1, required=True)
@options.kernel_options
@click.option("--peers", is_flag=True, help="Add the installed OpenSSL, libsodium and GMP.")
@options.list_option(
    "--part",
    default=["message"],
    help="message, setup (of the key), whole (both), or Salsa20's core.  [message]",
)
@options.list_option("--threads", default=["1"], help="Share a message among these.  [1]")
@click.option(
    "--samples",
    type=click.IntRange(7, 10_000),
    default=DEFAULT_SAMPLES,
    metavar="N",
    help=f"Of each; slow ones get fewer.  [{DEFAULT_SAMPLES}]",
)
@click.option("--cpu", type=click.IntRange(0, 1023), metavar="N", help="The core to pin to.")
@options.timeout_option
@output.output_options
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
