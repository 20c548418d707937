"""`profile run`."""

from typing import Any

import click

from missrate.cli import options, output
from missrate.library.keywords import RunKeywords
from missrate.library.run import carry_out
from missrate.tools.llvm_mca import DEFAULT_CPU


@click.command("run", cls=options.TargetCommand)
@options.target_options
@options.machine_options
@options.simulation_options
@click.option("--explain", is_flag=True, help="Say why each miss and mispredict happened.")
@click.option("--calls", is_flag=True, help="Callers, callees, inclusive costs and flame graphs.")
@click.option("--pipeline", is_flag=True, help="Draw the hottest loop cycle by cycle.")
@click.option("--pipeline-cpu", metavar="NAME", help=f"llvm-mca's processor.  [{DEFAULT_CPU}]")
@click.option(
    "--repeat", type=click.IntRange(1, 1000), default=5, metavar="N", help="Native runs.  [5]"
)
@click.option("--no-perf", is_flag=True, help="Simulate only.")
@click.option("--save-trace", type=options.FILE, metavar="FILE", help="Write the accesses there.")
@output.jobs_option
@output.output_options
def command(**given: Any) -> None:
    """Count misses and mispredicts under cachegrind, then run natively under perf.

    TARGET is a kernel (rsa, aes, salsa20), your C, C++ or assembly, an executable or a trace.
    A LIST has commas in it, and every combination is measured.

    \b
      profile run rsa --bits 512 --D1 64,2,32
      profile run aes --impl all --opt O0,O2
      profile run matmul.c -- 256
    """
    with output.calling(RunKeywords, given["words"], given) as call:
        report = carry_out(call)
    output.show(report, given)
