"""Cachegrind charges inlined library code to the library's lines, and gives stripped code no
name. Where that is much of a run, the tracer takes the same counts again and places them better."""

from collections.abc import Sequence

from missrate.experiment.executor import Executor
from missrate.experiment.simulation import simulate_with_better_names
from missrate.experiment.subjects import Subject
from missrate.model.errors import MissrateError
from missrate.model.names import is_library_file
from missrate.model.result import UNKNOWN, FunctionCost, LineCost, Measurement

NOTABLE_SHARE = 0.05


def improve_places(
    measured: Sequence[tuple[Subject, Measurement]], executor: Executor, timeout: float
) -> list[str]:
    """Returns notes."""
    own = [pair for pair in measured if pair[0].is_own_program and not pair[0].focus.explain]
    if not any(_is_poorly_placed(measurement) for _, measurement in own):
        return []
    # Runs that stand side by side are all placed in the same way.
    if all(executor.map("Placing", lambda pair: _improve(*pair, timeout), own)):
        return []
    return [
        "Inlined library code is charged to the library's lines, and stripped code has no name: "
        "placing it takes a second run with the same counts. --calls places it in one."
    ]


def _is_poorly_placed(measurement: Measurement) -> bool:
    costs = measurement.functions
    own = {cost.name for cost in costs if not is_library_file(cost.file)}
    misplaced = sum(
        cost.counts["Ir"]
        for cost in costs
        if cost.name == UNKNOWN or (cost.name in own and is_library_file(cost.file))
    )
    return misplaced >= NOTABLE_SHARE * measurement.counts["Ir"]


def _improve(subject: Subject, measurement: Measurement, timeout: float) -> bool:
    assert measurement.machine
    try:
        again = simulate_with_better_names(subject, measurement.machine, timeout)
    except MissrateError:
        return False
    counts = measurement.counts
    if any(again.counts[event] != count for event, count in counts.items()):
        return False
    costs: list[FunctionCost | LineCost] = [*again.functions, *again.lines]
    for cost in costs:
        cost.counts = {e: count for e, count in cost.counts.items() if e in counts}
    measurement.functions, measurement.lines = again.functions, again.lines
    measurement.commands += again.commands[-1:]
    return True
