"""`profile sweep`."""

import re
from dataclasses import replace
from typing import Any

import click

from missrate.cli import options, output
from missrate.experiment.sweep import SweepRequest, sweep
from missrate.model.errors import InputError
from missrate.model.geometry import FULLY_ASSOCIATIVE, LEVELS, parse_ways
from missrate.model.grid import Grid
from missrate.model.units import parse_numbers
from missrate.targets.request import TargetRequest


@click.command("sweep", cls=options.TargetCommand)
@options.target_options
@click.option("--size", metavar="LIST", help="A..B doubles.  [64..64K; for LL 64K..16M]")
@click.option("--assoc", "--ways", default="1..16", metavar="LIST", help="Or `full`.  [1..16]")
@click.option("--line", default="32..256", metavar="LIST", help="In bytes.  [32..256]")
@click.option(
    "--cache",
    "--level",
    type=click.Choice(LEVELS, case_sensitive=False),
    default="D1",
    help="The cache that is swept.  [D1]",
)
@options.machine_options
@options.simulation_options
@click.option(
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

    A list of numbers among ARGS is swept too.

    \b
      profile sweep aes --size 64..64K --assoc 1..16 --line 32..256
      profile sweep ijk.c,ikj.c --size 32K --assoc 8 --line 64 -- 16..256
    """
    level = given["cache"]
    machine, *others = options.machines(given)
    if others or given[level]:
        raise InputError(
            f"A sweep takes one machine, and its {level} from --size, --assoc and --line."
        )
    sizes = given["size"] or ("64K..16M" if level == "LL" else "64..64K")
    ways = parse_numbers(given["assoc"], "--assoc", parse_ways)
    request = SweepRequest(
        target=_with_swept_arguments(options.target_request(given)),
        grid=Grid(
            level=level,
            sizes=sorted(parse_numbers(sizes, "--size")),
            ways=sorted(ways, key=lambda each: (each == FULLY_ASSOCIATIVE, each)),
            lines=sorted(parse_numbers(given["line"], "--line")),
        ),
        machine=machine,
        focus=options.focus(given),
        engine=given["engine"],
        verify=given["verify"],
        timeout=given["timeout"],
    )
    out = output.out_folder(given, request.target.input_files())
    with output.executor(given) as executor:
        result = sweep(request, executor)
    output.deliver(result, out, given)


def _with_swept_arguments(request: TargetRequest) -> TargetRequest:
    """With --param, the arguments are left as typed."""
    lists = {
        at: word
        for at, word in enumerate(request.arguments)
        if re.fullmatch(r"\d+((,|\.\.)\d+)+|\d+[KM]?\.\.\d+[KM]", word, re.IGNORECASE)
    }
    if request.variables or not lists:
        return request
    names = {at: "N" if len(lists) == 1 else f"arg{at + 1}" for at in lists}
    arguments = [f"{{{names[at]}}}" if at in lists else w for at, w in enumerate(request.arguments)]
    variables = {names[at]: word for at, word in lists.items()}
    return replace(request, arguments=tuple(arguments), variables=variables)
