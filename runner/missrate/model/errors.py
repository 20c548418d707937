"""Errors that users see. Each message names the cause and something that would work."""

import difflib
from collections.abc import Iterable


class MissrateError(Exception):
    exit_status = 2


class InputError(MissrateError):
    """The request, or a file that it names, cannot be used."""


class NoRoomError(InputError):
    """A disk is full."""


class ToolError(MissrateError):
    """A tool is missing or did not do its job. Never the fault of the measured code."""


class TargetError(MissrateError):
    """The measured code did not build, did not finish or gave a wrong answer."""

    exit_status = 1

    def __init__(self, message: str, status: str = "failed") -> None:
        super().__init__(message)
        self.status = status


def suggestion(name: str, known: Iterable[str], most: int = 12) -> str:
    """The end of a message about an unknown name: the likely one, or what there is."""
    names = list(known)
    by_lower_case = {other.lower(): other for other in names}
    if close := difflib.get_close_matches(name.lower(), by_lower_case, n=1):
        return f"Did you mean {by_lower_case[close[0]]}?"
    return "Choose from: " + ", ".join(names[:most]) + (", ..." if len(names) > most else ".")
