"""Facts about this computer that hold for one command. A notebook outlives many commands, and
between them tools are installed and the build cache is emptied."""

from collections.abc import Callable
from functools import cache
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., Any])

_forgetters: list[Callable[[], None]] = []


def for_one_command(function: Function) -> Function:
    """Like functools.cache, until `forget` is called."""
    cached = cache(function)
    _forgetters.append(cached.cache_clear)
    return cast(Function, cached)


def forget() -> None:
    for clear in _forgetters:
        clear()
