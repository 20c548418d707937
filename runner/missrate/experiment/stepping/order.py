"""Whether the optimiser changed the order of a window's accesses, which puzzles whoever reads
the steps beside the source. The source's order is that of the same program built with -O0."""

from collections.abc import Collection, Iterator
from dataclasses import replace

from missrate.experiment.executor import Executor
from missrate.experiment.run import RunRequest, run
from missrate.model.errors import MissrateError
from missrate.model.result import HUGE_PAGE_CAVEATS, Measurement
from missrate.model.steps import Step, Steps, Window

# Checking takes a run at -O0, and one more if that shows a change, so it is for short programs.
MOST_INSTRUCTIONS, MOST_SECONDS = 20_000_000, 30
_CURE = "Add --opt O0 to step in the source's order."

Byte = tuple[str, int, int]
"""A variable's name, which heap block of that name it is, and an offset. Addresses would differ
between two builds."""


def about_order(
    request: RunRequest, measurement: Measurement, sources: Collection[str], executor: Executor
) -> str:
    """Empty if nothing was optimised, or if no change of order was found."""
    steps, level = measurement.steps, measurement.parameters.get("opt", "O0")
    assert steps
    if level == "O0" or steps.of_branches:
        return ""
    if not any(_is_own(step, steps, sources) for step in steps.steps):
        return ""
    unchecked = (
        f"At -{level} the optimiser may reorder accesses; these were not checked for it. {_CURE}"
    )
    if steps.first > 1 or measurement.partial or not _can_run_again(request, measurement):
        return unchecked
    try:
        as_written = _steps_at("O0", Window(), request, executor)
        if not (swapped := first_swap(steps, as_written, sources)):
            return ""
        # A program that does other work each time, as with srand(time(0)), proves nothing.
        again = _steps_at(str(level), Window(count=len(steps.steps)), request, executor)
    except MissrateError:
        return unchecked
    if [step.address for step in again.steps] != [step.address for step in steps.steps]:
        return unchecked
    earlier, later = swapped
    return (
        f"At -{level} the optimiser reordered these accesses: without it, data of access "
        f"{later:,} is used before data of access {earlier:,}. {_CURE}"
    )


def _can_run_again(request: RunRequest, measurement: Measurement) -> bool:
    """Threads would take other turns at -O0, and a changed folder or a pipe means other work."""
    is_from_pipe = request.target.stdin and not request.target.stdin.is_file()
    has_caveats = any(
        caveat.kind not in ("rep", *HUGE_PAGE_CAVEATS) for caveat in measurement.caveats
    )
    is_long = measurement.counts["Ir"] > MOST_INSTRUCTIONS
    return not (measurement.impl or measurement.multicore or is_from_pipe or has_caveats or is_long)


def first_swap(steps: Steps, as_written: Steps, sources: Collection[str]) -> tuple[int, int] | None:
    """The numbers of two steps whose data are first used the other way round as written. Later
    uses prove nothing, since the optimiser may have kept the value in a register."""
    first_use: dict[Byte, int] = {}
    for number, step in enumerate(as_written.steps):
        for byte in _bytes(step, as_written):
            first_use.setdefault(byte, number)
    furthest, reached_at = -1, 0
    for number, step in enumerate(steps.steps, 1):
        uses = [first_use.pop(byte) for byte in _bytes(step, steps) if byte in first_use]
        if not (uses and _is_own(step, steps, sources)):
            continue
        if min(uses) < furthest:
            return reached_at, number
        furthest, reached_at = max(uses), number
    return None


def _is_own(step: Step, steps: Steps, sources: Collection[str]) -> bool:
    """Whether the user's own code made it, to a variable or a heap block."""
    return bool(steps.data[step.datum].high) and steps.places[step.place].file in sources


def _bytes(step: Step, steps: Steps) -> Iterator[Byte]:
    datum = steps.data[step.datum]
    for address in range(step.address, min(step.address + step.size, datum.high)):
        yield datum.name, datum.block, address - datum.low


def _steps_at(level: str, window: Window, request: RunRequest, executor: Executor) -> Steps:
    plain = RunRequest(
        target=replace(request.target, opt=level),
        machines=request.machines,
        repeat=0,
        timeout=min(request.timeout, MOST_SECONDS),
        focus=replace(request.focus, explain=False, calls=False, window=window),
    )
    (measurement,) = run(plain, executor).measurements
    assert measurement.steps
    return measurement.steps
