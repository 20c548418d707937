"""Reads a result's request, which holds options as typed or keywords as Python was given them."""

from collections.abc import Mapping
from typing import Any

Request = Mapping[str, Any]


def texts(value: Any) -> list[str]:
    return [str(item) for item in (value if isinstance(value, list) else [value])]


def comma_list(value: Any) -> str:
    return ",".join(texts(value))


def items(value: Any) -> list[str]:
    return [item.strip() for item in comma_list(value).split(",") if item.strip()]


def pairs(value: Any) -> list[str]:
    """Each is NAME=VALUE."""
    if isinstance(value, dict):
        return [f"{name}={comma_list(given)}" for name, given in value.items()]
    return texts(value)


def option(name: str, value: object) -> list[str]:
    """A value that starts with a dash is joined on, so that it cannot pass for an option."""
    flag = f"--{name.replace('_', '-')}"
    return [f"{flag}={value}"] if str(value).startswith("-") else [flag, str(value)]


class NoCommandError(Exception):
    """Its text tells the reader why no exact command is known."""
