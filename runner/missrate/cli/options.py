"""Options that several commands share."""

import math
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, get_args

import click

from missrate.cli.help import (
    COUNTING,
    KERNELS,
    OUTPUT,
    PROGRAM,
    RUNNING,
    USUAL,
    GroupedCommand,
    Option,
)
from missrate.experiment.prepared import DEFAULT_TIMEOUT
from missrate.machine.key import Key
from missrate.machine.table import TOPICS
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


class TargetCommand(GroupedCommand):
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


def option(*names: str, topic: str = USUAL, **more: Any) -> Callable[[Any], Any]:
    return click.option(*names, cls=Option, topic=topic, **more)


def list_option(*names: str, metavar: str = "LIST", **more: Any) -> Callable[[Any], Any]:
    """Given twice, it takes both, as if a comma stood between them."""

    def joined(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> Any:
        return ",".join(texts) if texts else None

    return option(*names, multiple=True, callback=joined, metavar=metavar, **more)


_kernel_option = partial(option, topic=KERNELS)
_program_option = partial(option, topic=PROGRAM)
_counting_option = partial(option, topic=COUNTING)


def _flags_option(name: str, help_text: str) -> Callable[[Any], Any]:
    return _program_option(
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
    return list_option(f"--{name.replace('_', '-')}", topic=KERNELS, help=" ".join(parts))


kernel_options = together(
    list_option("--impl", topic=KERNELS, help="Implementations, or `all`."),
    *(_parameter_option(name, kernels) for name, kernels in kernel_parameters().items()),
    list_option("--opt", topic=PROGRAM, help="Optimisation of C: O0 to O3, Os, Og.  [O2]"),
    list_option("--seed", topic=KERNELS, help="Keys and data come from this.  [1]"),
    _kernel_option("--key", help="Hex digits, or for RSA a PEM file."),
    _kernel_option("--iv", metavar="HEX", help="AES's IV or first counter; Salsa20's nonce."),
    _kernel_option("--input", type=FILE, help="A kernel works on this file."),
    _kernel_option("--output", type=FILE, help="A kernel's answer goes to this file."),
)

program_options = together(
    _flags_option("--cflags", "More flags for the compiler."),
    list_option("--cc", topic=PROGRAM, help="gcc or clang, for C and C++.  [gcc]"),
    _flags_option("--nasmflags", "More flags for NASM."),
    _program_option("--arch", type=click.Choice([64, 32]), help="In bits.  [read from the source]"),
    _program_option("--stdin", type=FILE, help="A program's standard input."),
    _program_option(
        "--param",
        multiple=True,
        metavar="N=LIST",
        help="Measure each value in place of {N} in the arguments and flags.",
    ),
    _program_option(
        "--env", multiple=True, metavar="NAME=VALUE", help="A variable for the program."
    ),
    _program_option("--prepare", default="", metavar="COMMAND", help="Run this before each run."),
    _program_option(
        "--any-status", is_flag=True, help="An exit status other than 0 is no failure."
    ),
)

timeout_option = option(
    "--timeout",
    topic=RUNNING,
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


def _machine_option(key: Key, topic: str) -> Callable[[Any], Any]:
    text = f"{key.help}  [{key.default}]"
    if not key.metavar:
        return option("/".join(key.options), key.name, topic=topic, default=None, help=text)
    return option(
        *key.options, key.name, topic=topic, multiple=True, metavar=key.metavar, help=text
    )


machine_options = together(
    list_option("--machine", help="Machines by name, or TOML files; see `profile list`."),
    *(_machine_option(key, topic) for topic, keys in TOPICS.items() for key in keys),
)

simulation_options = together(
    list_option("--function", metavar="NAME", help="Count only this function and its callees."),
    list_option(
        "--only", topic=COUNTING, metavar="SYMBOL,..", help="Only these data reach the cache."
    ),
    _counting_option(
        "--trace",
        type=click.Choice(get_args(TraceFormat), case_sensitive=False),
        help="The trace's format, if TARGET is one or with --save-trace.",
    ),
    _counting_option(
        "--engine",
        type=click.Choice(["auto", "tracer", "cachegrind"], case_sensitive=False),
        default="auto",
        help="Which simulator counts.  [auto]",
    ),
)

run_options = together(
    _counting_option("--explain", is_flag=True, help="Say why each miss and mispredict happened."),
    _counting_option(
        "--calls", is_flag=True, help="Callers, callees, inclusive costs and flame graphs."
    ),
    _counting_option("--pipeline", is_flag=True, help="Draw the hottest loop cycle by cycle."),
    _counting_option(
        "--pipeline-cpu", metavar="NAME", help=f"llvm-mca's processor.  [{DEFAULT_CPU}]"
    ),
    option("--no-perf", topic=RUNNING, is_flag=True, help="Simulate only, with no native runs."),
    option(
        "--save-trace", topic=OUTPUT, type=FILE, metavar="FILE", help="Write the accesses there."
    ),
)


def repeat_option(default: int | None) -> Callable[[Any], Any]:
    return option(
        "--repeat",
        topic=RUNNING,
        type=click.IntRange(1, 1000),
        default=default,
        metavar="N",
        help=f"Native runs.  [{default or 'none'}]",
    )
