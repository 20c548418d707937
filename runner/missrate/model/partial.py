"""A run that did not reach its end, and the error that brings its result along."""

from collections.abc import Callable
from typing import Any, NamedTuple, ParamSpec

from missrate.model.errors import TargetError
from missrate.model.result import Result

BY_STOP_AFTER = "It was stopped by --stop-after."

Arguments = ParamSpec("Arguments")


class Stop(NamedTuple):
    why: str = ""
    """For `Measurement.partial`. Empty if the run is whole."""
    error: TargetError | None = None
    """What the command ends with, once it has written its report."""


WHOLE = Stop()


class PartialError(TargetError):
    """A time limit or a signal ended the program. What ran until then was counted."""

    result: Result
    report: Any = None
    """The `missrate.Report` of that result, if a function of the library raised this."""


def attempt(
    measure: Callable[Arguments, Result], *args: Arguments.args, **kwargs: Arguments.kwargs
) -> tuple[Result, PartialError | None]:
    """For a caller that adds to the result, and raises the error afterwards."""
    try:
        return measure(*args, **kwargs), None
    except PartialError as error:
        return error.result, error


def concluded(result: Result, error: TargetError | None) -> Result:
    if error:
        with_result = PartialError(str(error), error.status)
        with_result.result = result
        raise with_result
    return result
