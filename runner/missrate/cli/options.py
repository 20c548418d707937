"""Makes a command's options of its keywords, which library/keywords.py declares."""

import math
from collections.abc import Callable
from datetime import datetime
from pathlib import Path
from typing import Any, get_type_hints

import click

from missrate.cli.help import TopicOption
from missrate.library.keywords import KERNELS, Option
from missrate.library.values import Kind
from missrate.machine.table import KEYS, TOPICS
from missrate.targets.catalogue import kernel_parameters

Options = dict[str, Any]
Decorator = Callable[[Any], Any]

_PARAMETERS = kernel_parameters()
FILE = click.Path(path_type=Path)
target = click.argument("words", metavar="TARGET... [-- ARGS]", nargs=-1, required=True)


def _seconds(_context: click.Context, _option: click.Parameter, value: float) -> float:
    if not (math.isfinite(value) and value > 0):
        raise click.BadParameter("give a number of seconds above 0.")
    return value


def _moment(_context: click.Context, _option: click.Parameter, text: str | None) -> datetime | None:
    try:
        return datetime.fromisoformat(text.replace("Z", "+00:00")) if text else None
    except ValueError as error:
        raise click.BadParameter("write it like 2027-03-01T23:59:00.") from error


def _joined(between: str, metavar: str) -> dict[str, Any]:
    """Given twice, such an option takes both, as if `between` stood between them."""

    def join(_context: click.Context, _option: click.Parameter, texts: tuple[str, ...]) -> Any:
        return between.join(texts) if texts else None

    return {"multiple": True, "callback": join, "metavar": metavar}


# What click is told for the form of each kind of value, besides "range" and "choice".
FORMS: dict[str, dict[str, Any]] = {
    "text": {},
    "switch": {"is_flag": True},
    "repeated": {"multiple": True},
    "list": _joined(",", "LIST"),
    "flags": _joined(" ", "FLAGS"),
    "path": {"type": FILE},
    "existing file": {"type": click.Path(exists=True, dir_okay=False, path_type=Path)},
    "seconds": {"type": float, "callback": _seconds},
    "moment": {"callback": _moment},
}


def of(keywords: type, *more_formats: str) -> Decorator:
    """All of a command's options, in the keywords' order but for --jobs, --out and --format."""
    lines = get_type_hints(keywords, include_extras=True)
    # The words after -- are no option.
    names = [name for name in lines if name not in ("args", "jobs", "out")]
    names += [name for name in ("jobs", "out") if name in lines]
    formats = click.Choice(["table", "json", "csv", *more_formats], case_sensitive=False)

    def add_to(command: Any) -> Any:
        click.option("--format", type=formats, default="table", help="What to print.")(command)
        for name in reversed(names):
            option(name, lines[name])(command)
        return command

    return add_to


def option(name: str, line: Any) -> Decorator:
    """`line` is the keyword's annotation."""
    if name in KEYS:
        return _machine_option(name)
    kind: Kind = line.__metadata__[0]
    described: Option = _parameter(name) if name in _PARAMETERS else line.__metadata__[1]
    settings: dict[str, Any] = {"help": described.help, "topic": described.topic}
    if kind.form == "range":
        settings["type"] = click.IntRange(*kind.allowed)
    elif kind.form == "choice":
        settings["type"] = click.Choice(kind.allowed, case_sensitive=False)
    else:
        settings |= FORMS[kind.form]
    if described.metavar:
        settings["metavar"] = described.metavar
    if described.default is not None:
        settings["default"] = described.default
    spellings = filter(None, (f"--{name.replace('_', '-')}", described.also))
    return click.option(*spellings, cls=TopicOption, **settings)


def _parameter(name: str) -> Option:
    kernels: dict[str, list[str]] = {}
    for kernel, parameter in _PARAMETERS[name].items():
        text = ", ".join(filter(None, (parameter.about, parameter.allowed())))
        kernels.setdefault(text, []).append(kernel)
    parts = [f"{' and '.join(names)}: {text}." for text, names in kernels.items()]
    return Option(" ".join(parts), topic=KERNELS)


def _machine_option(name: str) -> Decorator:
    key = KEYS[name]
    topic = next(topic for topic, keys in TOPICS.items() if key in keys)
    shown: dict[str, Any] = {
        "cls": TopicOption,
        "topic": topic,
        "help": f"{key.help}  [{key.default}]",
    }
    if not key.metavar:
        return click.option("/".join(key.options), name, default=None, **shown)
    return click.option(*key.options, name, multiple=True, metavar=key.metavar, **shown)
