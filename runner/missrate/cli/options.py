"""Options that several commands share."""

import math
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from missrate.experiment.prepared import DEFAULT_TIMEOUT
from missrate.machine.keys import Key, machine_keys
from missrate.model.program import TraceFormat
from missrate.targets.catalogue import Parameter, kernel_parameters
from missrate.tools.llvm_mca import DEFAULT_CPU

Options = dict[str, Any]
Function = TypeVar("Function", bound=Callable[..., Any])

FILE = click.Path(path_type=Path)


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


def list_option(*names: str, metavar: str = "LIST", **more: Any) -> Callable[[Any], Any]:
    """Given twice, it takes both, as if a comma stood between them."""

    def joined(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> Any:
        return ",".join(texts) if texts else None

    return click.option(*names, multiple=True, callback=joined, metavar=metavar, **more)


def _flags_option(name: str, help_text: str) -> Callable[[Any], Any]:
    return click.option(
        name,
        multiple=True,
        callback=lambda _c, _o, texts: " ".join(texts),
        metavar="FLAGS",
        help=help_text,
    )


def _parameter_option(name: str, by_kernel: dict[str, Parameter]) -> Callable[[Any], Any]:
    kernels: dict[str, list[str]] = {}
    for kernel, parameter in by_kernel.items():
        text = ", ".join(filter(None, (parameter.about, parameter.allowed())))
        kernels.setdefault(text, []).append(kernel)
    parts = [f"{' and '.join(names)}: {text}." for text, names in kernels.items()]
    return list_option(f"--{name.replace('_', '-')}", help=" ".join(parts))


kernel_options = together(
    list_option("--impl", help="Implementations, or `all`; see `profile list`."),
    *(_parameter_option(name, kernels) for name, kernels in kernel_parameters().items()),
    list_option("--opt", help="Optimisation of C: O0 to O3, Os, Og.  [O2]"),
    list_option("--seed", help="Keys and data come from this.  [1]"),
    click.option("--key", help="Hex digits, or for RSA a PEM file."),
    click.option("--iv", metavar="HEX", help="AES's IV or first counter; Salsa20's nonce."),
    click.option("--input", type=FILE, help="A kernel works on this file."),
    click.option("--output", type=FILE, help="A kernel's answer goes to this file."),
)

program_options = together(
    _flags_option("--cflags", "More flags for the compiler."),
    list_option("--cc", help="gcc or clang, for C and C++.  [gcc]"),
    _flags_option("--nasmflags", "More flags for NASM."),
    click.option("--arch", type=click.Choice([64, 32]), help="Otherwise read from the source."),
    click.option("--stdin", type=FILE, help="A program's standard input."),
    click.option(
        "--param",
        multiple=True,
        metavar="N=LIST",
        help="Measure each value in place of {N} in the arguments and flags.",
    ),
    click.option("--env", multiple=True, metavar="NAME=VALUE", help="A variable for the program."),
    click.option("--prepare", default="", metavar="COMMAND", help="Run this before each run."),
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

building_options = together(kernel_options, program_options, timeout_option)

target_options = together(
    click.argument("words", metavar="TARGET... [-- ARGS]", nargs=-1, required=True),
    building_options,
)


def _machine_option(name: str, key: Key) -> Callable[[Any], Any]:
    option = f"--{name.replace('_', '-')}"
    if not key.metavar:
        on_and_off = key.spellings or (f"{option}/--no-{option[2:]}",)
        return click.option(*on_and_off, name, default=None, help=key.help)
    spellings = key.spellings or dict.fromkeys((option, option.lower()))
    return click.option(*spellings, name, multiple=True, metavar=key.metavar, help=key.help)


machine_options = together(
    list_option("--machine", help="Machines by name, or TOML files."),
    *(_machine_option(name, key) for name, key in machine_keys()),
)

simulation_options = together(
    list_option("--function", metavar="NAME", help="Count only it and its callees."),
    list_option("--only", metavar="SYMBOL,..", help="Only these data reach the cache."),
    click.option(
        "--trace",
        type=click.Choice(get_args(TraceFormat), case_sensitive=False),
        help="The trace's format, if TARGET is one or with --save-trace.",
    ),
    click.option(
        "--engine",
        type=click.Choice(["auto", "tracer", "cachegrind"], case_sensitive=False),
        default="auto",
        help="Who simulates.",
    ),
)

run_options = together(
    click.option("--explain", is_flag=True, help="Say why each miss and mispredict happened."),
    click.option(
        "--calls", is_flag=True, help="Callers, callees, inclusive costs and flame graphs."
    ),
    click.option("--pipeline", is_flag=True, help="Draw the hottest loop cycle by cycle."),
    click.option("--pipeline-cpu", metavar="NAME", help=f"llvm-mca's processor.  [{DEFAULT_CPU}]"),
    click.option("--no-perf", is_flag=True, help="Simulate only."),
    click.option("--save-trace", type=FILE, metavar="FILE", help="Write the accesses there."),
)


def repeat_option(default: int | None) -> Callable[[Any], Any]:
    return click.option(
        "--repeat",
        type=click.IntRange(1, 1000),
        default=default,
        metavar="N",
        help=f"Native runs.  [{default or 'none'}]",
    )
