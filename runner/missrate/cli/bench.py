"""`profile bench`."""

from typing import Any

import click

from missrate.cli import options, output
from missrate.experiment.bench import DEFAULT_SAMPLES, BenchRequest, bench
from missrate.model.units import parse_numbers, split_list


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
    request = BenchRequest(
        target=options.target_request(given),
        parts=split_list(given["part"].lower(), "--part"),
        threads=parse_numbers(given["threads"], "--threads"),
        peers=given["peers"],
        samples=given["samples"],
        cpu=given["cpu"],
        timeout=given["timeout"],
    )
    out = output.out_folder(given, request.target.input_files())
    with output.executor(given) as executor:
        result = bench(request, executor)
    output.deliver(result, out, given)
