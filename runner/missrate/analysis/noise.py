"""Whether a measured figure changed by more than it varies from one run to the next."""

from collections.abc import Sequence
from math import comb
from statistics import median

from missrate.analysis import figures
from missrate.analysis.differences import Pair
from missrate.analysis.statistics import Range, median_interval, noise_range, overlap
from missrate.model.result import Measurement
from missrate.model.units import format_figure

HIGHEST_CHANCE = 0.05
_OF_TIME = ("clock", "cycles", "time")


def _range(figure: str, samples: Sequence[float]) -> Range:
    """Where the true value may lie."""
    is_time = not figure.startswith("perf_") or any(word in figure for word in _OF_TIME)
    # A count such as that of instructions does not depend on where the code happens to lie.
    return noise_range(samples) if is_time and len(samples) > 1 else median_interval(samples)


def figure_text(figure: str, measurement: Measurement) -> str:
    """Like 2.37 ±20.0%. A figure that does not vary has no ±."""
    value, samples = figures.value(figure, measurement), figures.samples(figure, measurement)
    assert value is not None
    low, high = _range(figure, samples) if samples else (value, value)
    spread = f" ±{50 * (high - low) / abs(value):.1f}%" if value and low < high else ""
    return format_figure(value) + spread


def explains_change(figure: str, pair: Pair) -> bool:
    """A range may lie mostly on one side of its median, so both it and its ± are tried."""
    before, after = (figures.samples(figure, side) for side in pair)
    if not (before and after):
        return False
    old, new = _range(figure, before), _range(figure, after)
    both_spreads = (old[1] - old[0] + new[1] - new[0]) / 2
    return overlap(old, new) or abs(median(after) - median(before)) <= both_spreads


def is_unknown(figure: str, pair: Pair) -> bool:
    """Three runs of one program are all slower or all faster than its next three, one time in
    ten. So with that few, sides that do not overlap prove nothing."""
    one, other = (len(figures.samples(figure, side)) for side in pair)
    return bool(one and other) and 2 / comb(one + other, one) > HIGHEST_CHANCE
