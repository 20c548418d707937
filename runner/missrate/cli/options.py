"""Options that several commands share, and the requests that they become."""

import math
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from missrate.experiment.focus import Focus
from missrate.experiment.prepared import DEFAULT_TIMEOUT
from missrate.model.counts import EVENTS, TRACER_EVENTS
from missrate.model.errors import InputError
from missrate.model.geometry import LEVELS, Replacement
from missrate.model.machine import Machine
from missrate.model.units import split_list
from missrate.targets.catalogue import KERNEL_PARAMETERS
from missrate.targets.machines import load_machine, with_caches
from missrate.targets.request import TargetRequest

Options = dict[str, Any]
Function = TypeVar("Function", bound=Callable[..., Any])

FILE = click.Path(path_type=Path)
_COLUMN_NAMES = {"target", "impl", "opt", "args", "machine", "engine", "missing"}
_COLUMN_NAMES |= {"function", "only", "policy", "group"}


def together(*decorators: Callable[[Any], Any]) -> Callable[[Function], Function]:
    def apply(function: Function) -> Function:
        for decorator in reversed(decorators):
            function = decorator(function)
        return function

    return apply


class TargetCommand(click.Command):
    """Keeps the words after -- apart from the target's files."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        at = args.index("--") if "--" in args else len(args)
        rest = super().parse_args(ctx, args[:at])
        ctx.params["arguments"] = tuple(args[at + 1 :])
        return rest


def _seconds(_context: click.Context, _option: click.Parameter, value: float) -> float:
    if not (math.isfinite(value) and value > 0):
        raise click.BadParameter("give a number of seconds above 0.")
    return value


kernel_options = together(
    click.option("--impl", metavar="LIST", help="Implementations, or `all`; see `profile list`."),
    click.option("--bits", metavar="LIST", help="RSA's modulus or AES's key, in bits."),
    click.option("--mode", metavar="LIST", help="AES: ctr, cbc or ecb."),
    click.option("--op", metavar="LIST", help="encrypt or decrypt."),
    click.option("--rounds", metavar="LIST", help="Salsa20: 20, 12 or 8."),
    click.option("--bytes", metavar="LIST", help="Length of the ciphers' message, like 16K."),
    click.option("--n", metavar="LIST", help="matmul: the matrices' side."),
    click.option("--tables", metavar="LIST", help="lookups: warm or cold."),
    click.option("--opt", metavar="LIST", help="Optimisation of C: O0 to O3, Os, Og.  [O2]"),
    click.option("--seed", metavar="LIST", help="Keys and data come from this.  [1]"),
    click.option("--key", help="Hex digits, or for RSA a PEM file."),
    click.option("--iv", metavar="HEX", help="AES's IV or first counter; Salsa20's nonce."),
    click.option("--input", type=FILE, help="A kernel works on this file."),
    click.option("--output", type=FILE, help="A kernel's answer goes to this file."),
)

program_options = together(
    click.option("--cflags", default="", metavar="FLAGS", help="More flags for gcc."),
    click.option("--nasmflags", default="", metavar="FLAGS", help="More flags for NASM."),
    click.option("--arch", type=click.Choice([64, 32]), help="Otherwise read from the source."),
    click.option("--stdin", type=FILE, help="A program's standard input."),
    click.option(
        "--param",
        multiple=True,
        metavar="N=LIST",
        help="Measure each value in place of {N} in the arguments and flags.",
    ),
    click.option("--any-status", is_flag=True, help="An exit status other than 0 is no failure."),
)

timeout_option = click.option(
    "--timeout",
    type=float,
    default=DEFAULT_TIMEOUT,
    callback=_seconds,
    metavar="SECONDS",
    help=f"Time limit of each run.  [{DEFAULT_TIMEOUT:g}]",
)

target_options = together(
    click.argument("words", metavar="TARGET... [-- ARGS]", nargs=-1, required=True),
    kernel_options,
    program_options,
    timeout_option,
)

machine_options = together(
    *(
        click.option(
            f"--{level}",
            f"--{level.lower()}",
            level,
            multiple=True,
            metavar="SIZE,WAYS,LINE",
            help=f"The {name} cache; repeat to compare.  [{Machine().cache(level)}]",
        )
        for level, name in zip(LEVELS, ("instruction", "data", "last-level"), strict=True)
    ),
    click.option("--machine", metavar="LIST", help="Machines by name, or TOML files."),
)

simulation_options = together(
    click.option("--function", default="", metavar="NAME", help="Count only it and its callees."),
    click.option("--only", metavar="SYMBOL,..", help="Only these data reach the cache."),
    click.option(
        "--replacement",
        "--policy",
        type=click.Choice(get_args(Replacement), case_sensitive=False),
        help="Which line a full set evicts.  [lru]",
    ),
    click.option(
        "--random-seed", type=click.IntRange(0, 2**63), metavar="N", help="For random.  [1]"
    ),
    click.option("--write-through/--write-back", default=None, help="[write-back]"),
    click.option("--write-allocate/--no-write-allocate", default=None, help="[write-allocate]"),
    click.option(
        "--engine",
        type=click.Choice(["auto", "tracer", "cachegrind"], case_sensitive=False),
        default="auto",
        help="Who simulates.",
    ),
)


def focus(options: Options) -> Focus:
    only = split_list(options["only"], "--only") if options["only"] is not None else []
    return Focus(options["function"], tuple(only), options.get("explain", False))


def target_request(options: Options) -> TargetRequest:
    passed_on = ["impl", "opt", "seed", "key", "iv", "input", "output", "arguments"]
    passed_on += ["cflags", "nasmflags", "arch", "stdin", "any_status"]
    return TargetRequest(
        words=options["words"],
        parameters={name: options[name] for name in KERNEL_PARAMETERS if options[name] is not None},
        variables=dict(map(_variable, options.get("param", ()))),
        **{name: options[name] for name in passed_on if name in options},
    )


def _variable(text: str) -> tuple[str, str]:
    name, _, values = text.partition("=")
    if not re.fullmatch(r"[A-Za-z]\w*", name) or not values:
        raise InputError(f"--param takes NAME=LIST, like N=32,64,128, not {text!r}.")
    if name in {*_COLUMN_NAMES, *EVENTS, *TRACER_EVENTS} or name[:2] in LEVELS:
        raise InputError(f"--param {name}: that name is a column of the result. Choose another.")
    return name, values


def machines(options: Options) -> list[Machine]:
    names = options["machine"] or "default"
    bases = [names] if Path(names).exists() else split_list(names, "--machine")
    caches = {level: options[level] for level in LEVELS}
    found = with_caches([*map(load_machine, bases)], caches, keep_names=bool(options["machine"]))
    policy = {
        "replacement": options["replacement"],
        "seed": options["random_seed"],
        "write_through": options["write_through"],
        "write_allocate": options["write_allocate"],
    }
    changed = {name: value for name, value in policy.items() if value is not None}
    for machine in found:
        machine.policy = machine.policy.model_copy(update=changed)
    return found
