"""`missrate.sweep` and `profile sweep`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from missrate.experiment import idle_options
from missrate.experiment import sweep as experiment
from missrate.experiment.predictors import PredictorSweepRequest, sweep_predictors
from missrate.library import requests
from missrate.library.call import Call, from_python
from missrate.library.keywords import USUAL_LINES, USUAL_WAYS, GridKeywords, SweepKeywords
from missrate.library.report import Report
from missrate.library.values import Name
from missrate.machine.table import OF_BRANCHES
from missrate.model.errors import InputError
from missrate.model.geometry import FULLY_ASSOCIATIVE, Level
from missrate.model.grid import Grid
from missrate.model.predictor import Predictor
from missrate.model.units import parse_numbers
from missrate.report.explorer.target_words import SWEPT
from missrate.targets.request import TargetRequest, parse_variable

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
    if call.given(*OF_BRANCHES) and not call.given(*GridKeywords.__annotations__):
        return _sweep_predictors(call)
    level = call.options.get("cache", "D1")
    (machine, *others), notes = requests.machines(call, level)
    if any(other.predictor != machine.predictor for other in others):
        raise InputError("Sweep caches or predictors: they do not change each other's counts.")
    if others or level in call.options:
        raise InputError(
            f"A sweep takes one machine, and its {level} from --size, --assoc and --line."
        )
    request = experiment.SweepRequest(
        target=_with_swept_arguments(requests.target(call)),
        grid=_grid(call, level),
        machine=machine,
        focus=requests.focus(call),
        **call.given("engine", "verify", "timeout"),
    )
    out = call.folder(inputs := request.target.input_files())
    try:
        result = experiment.sweep(request, call.executor())
    except experiment.UnverifiedError as error:
        raise UnverifiedError(str(error), call.finish(error.result, out, inputs)) from error
    result.notes += notes + idle_options.notes(call.options, [result])
    return call.finish(result, out, inputs)


def _sweep_predictors(call: Call) -> Report:
    if call.options.get("verify"):
        raise InputError("--verify runs cachegrind, which has one predictor. Leave it out.")
    machines, notes = requests.machines(call)
    request = PredictorSweepRequest(
        target=_with_swept_arguments(requests.target(call)),
        machines=[m.model_copy(update={"predictor": m.predictor or Predictor()}) for m in machines],
        focus=requests.focus(call),
        **call.given("engine", "timeout"),
    )
    out = call.folder(inputs := request.target.input_files())
    result = sweep_predictors(request, call.executor())
    result.notes += notes + idle_options.notes(call.options, [result])
    return call.finish(result, out, inputs)


def _grid(call: Call, level: Level) -> Grid:
    sizes = call.options.get("size") or parse_numbers(_USUAL_SIZES.get(level, "64..64K"), "")
    ways = call.options.get("assoc") or parse_numbers(USUAL_WAYS, "")
    return Grid(
        level=level,
        sizes=sorted(sizes),
        ways=sorted(ways, key=lambda count: (count == FULLY_ASSOCIATIVE, count)),
        lines=sorted(call.options.get("line") or parse_numbers(USUAL_LINES, "")),
    )


def _with_swept_arguments(request: TargetRequest) -> TargetRequest:
    """With --param, the arguments are left as typed."""
    lists = {at: word for at, word in enumerate(request.arguments) if SWEPT.fullmatch(word)}
    if request.variables or not lists:
        return request
    names = {at: "N" if len(lists) == 1 else f"arg{at + 1}" for at in lists}
    arguments = [f"{{{names[at]}}}" if at in lists else w for at, w in enumerate(request.arguments)]
    variables = {
        names[at]: parse_variable(word, f"--param {names[at]}") for at, word in lists.items()
    }
    return replace(request, arguments=tuple(arguments), variables=variables)
