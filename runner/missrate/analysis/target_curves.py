"""The mistakes of a target buffer and of a return stack, against their entries."""

from collections.abc import Sequence

from missrate.analysis import rates
from missrate.analysis.rates import Rate
from missrate.model.result import Measurement

Curves = dict[str, dict[int, Rate]]
"""By name, and then by entries."""


def buffers(alike: Sequence[Measurement]) -> dict[tuple[int, int, str], Rate]:
    """By entries, ways and where returns are: without a stack, the buffer takes those too."""
    found = {}
    for run in alike:
        if run.machine and (buffer := run.machine.btb) and (rate := rates.BTB.of(run.counts)):
            returns = "in the stack" if run.machine.return_stack else "in the buffer"
            found[buffer.entries, buffer.ways, returns] = rate
    return found


def of_buffers(alike: Sequence[Measurement]) -> Curves:
    found = buffers(alike)
    is_mixed = len({returns for *_, returns in found}) > 1
    curves: Curves = {}
    for (entries, ways, returns), rate in found.items():
        name = "fully associative" if ways == entries else f"{ways}-way"
        name += f", returns {returns}" if is_mixed else ""
        curves.setdefault(name, {})[entries] = rate
    return curves


def stacks(alike: Sequence[Measurement]) -> dict[int, Rate]:
    return {
        run.machine.return_stack: rate
        for run in alike
        if run.machine and (rate := rates.RETURNS.of(run.counts))
    }


def sizes(curve: dict[int, Rate]) -> list[int]:
    return sorted(size for size, rate in curve.items() if rate.whole)
