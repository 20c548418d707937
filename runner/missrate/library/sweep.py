"""`missrate.sweep` and `profile sweep`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from missrate.experiment import idle_options
from missrate.experiment import sweep as experiment
from missrate.experiment.focus import Focus
from missrate.experiment.run import RunRequest
from missrate.library import requests
from missrate.library.call import Call, from_python
from missrate.library.keywords import USUAL_LINES, USUAL_WAYS, GridKeywords, SweepKeywords
from missrate.library.report import Report
from missrate.library.values import Name
from missrate.machine.table import OF_BRANCHES
from missrate.model.errors import InputError
from missrate.model.geometry import FULLY_ASSOCIATIVE, Level
from missrate.model.grid import Grid
from missrate.model.partial import attempt
from missrate.model.predictor import Predictor
from missrate.model.units import parse_numbers
from missrate.report.explorer.commands import swept_arguments
from missrate.targets.request import TargetRequest

if TYPE_CHECKING:
    from typing_extensions import Unpack

_USUAL_SIZES = {"L2": "16K..2M", "LL": "64K..16M"}


class UnverifiedError(experiment.UnverifiedError):
    """With the report of the finished sweep."""

    def __init__(self, message: str, report: Report) -> None:
        super().__init__(message, report.result)
        self.report = report


def sweep(*target: Name | Sequence[Name], **options: Unpack[SweepKeywords]) -> Report:
    """Measures every cache of a grid. The keywords are the options of `profile sweep`.

    >>> missrate.sweep("aes", size="64..4K", assoc=[1, 2])
    """
    with from_python("sweep", SweepKeywords, target, options) as call:
        return carry_out(call)


def carry_out(call: Call) -> Report:
    is_of_predictors = call.given(*OF_BRANCHES) and not call.given(*GridKeywords.__annotations__)
    request, notes = _of_predictors(call) if is_of_predictors else _of_caches(call)
    out = call.folder(inputs := request.target.input_files())
    try:
        if isinstance(request, RunRequest):
            result, cut_short = attempt(experiment.sweep_predictors, request, call.executor())
        else:
            result, cut_short = attempt(experiment.sweep, request, call.executor())
    except experiment.UnverifiedError as error:
        raise UnverifiedError(str(error), call.finish(error.result, out, inputs)) from error
    result.notes += notes + idle_options.notes(call.options, [result])
    return call.finish(result, out, inputs, cut_short)


def _of_caches(call: Call) -> tuple[experiment.SweepRequest, list[str]]:
    level = call.options.get("cache", "D1")
    (machine, *others), notes = requests.machines(call, level)
    if any(other.predictor != machine.predictor for other in others):
        raise InputError("Sweep caches or predictors: they do not change each other's counts.")
    if others or level in call.options:
        raise InputError(
            f"A sweep takes one machine, and its {level} from --size, --assoc and --line."
        )
    target, grid, focus = _swept_target(call), _grid(call, level), Focus.of(call.options)
    request = call.filled(
        experiment.SweepRequest, target=target, grid=grid, machine=machine, focus=focus
    )
    return request, notes


def _of_predictors(call: Call) -> tuple[RunRequest, list[str]]:
    if call.options.get("verify"):
        raise InputError("--verify runs cachegrind, which has one predictor. Leave it out.")
    machines, notes = requests.machines(call)
    machines = [m.model_copy(update={"predictor": m.predictor or Predictor()}) for m in machines]
    target, focus = _swept_target(call), Focus.of(call.options)
    return call.filled(RunRequest, target=target, machines=machines, focus=focus), notes


def _grid(call: Call, level: Level) -> Grid:
    sizes = call.options.get("size") or parse_numbers(_USUAL_SIZES.get(level, "64..64K"), "")
    ways = call.options.get("assoc") or parse_numbers(USUAL_WAYS, "")
    return Grid(
        level=level,
        sizes=sorted(sizes),
        ways=sorted(ways, key=lambda count: (count == FULLY_ASSOCIATIVE, count)),
        lines=sorted(call.options.get("line") or parse_numbers(USUAL_LINES, "")),
    )


def _swept_target(call: Call) -> TargetRequest:
    """A list of numbers among the arguments is swept. With --param, they are left as typed."""
    request = requests.target(call)
    names = swept_arguments(request.arguments)
    if request.variables or not names:
        return request
    arguments = [f"{{{names[at]}}}" if at in names else w for at, w in enumerate(request.arguments)]
    variables = {name: request.arguments[at] for at, name in names.items()}
    return replace(request, arguments=tuple(arguments), variables=variables).typed()
