"""`profile sweep`."""

import re
from dataclasses import replace
from typing import Any

import click

from missrate.cli import options, output
from missrate.experiment.sweep import SweepRequest, UnverifiedError, sweep
from missrate.model.errors import InputError
from missrate.model.geometry import ALL_LEVELS, FULLY_ASSOCIATIVE, parse_ways
from missrate.model.grid import Grid
from missrate.model.units import parse_numbers
from missrate.targets.request import TargetRequest

_USUAL_SIZES = {"L2": "16K..2M", "LL": "64K..16M"}


@click.command("sweep", cls=options.TargetCommand)
@options.target_options
@options.list_option("--size", help="A..B doubles.  [64..64K; L2 16K..2M; LL 64K..16M]")
@options.list_option("--assoc", "--ways", default=["1..16"], help="Or `full`.  [1..16]")
@options.list_option("--line", default=["32..256"], help="In bytes.  [32..256]")
@click.option(
    "--cache",
    "--level",
    type=click.Choice(ALL_LEVELS, case_sensitive=False),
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
    (machine, *others), notes = options.machines(given, level)
    if others or given[level]:
        raise InputError(
            f"A sweep takes one machine, and its {level} from --size, --assoc and --line."
        )
    sizes = given["size"] or _USUAL_SIZES.get(level, "64..64K")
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
    try:
        with output.executor(given) as executor:
            result = sweep(request, executor)
    except UnverifiedError as error:
        output.deliver(error.result, out, given)
        raise
    result.notes += notes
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
