"""Summaries of repeated native measurements."""

from collections.abc import Sequence
from math import comb
from statistics import median, quantiles

WIDEST_INTERVAL = 0.05
WIDEST_QUARTILES = 0.15
# Where code and data happen to lie shifts every sample alike, which no interval can show.
LEAST_NOISE = 0.01

Range = tuple[float, float]


def spread_percent(samples: Sequence[float]) -> float | None:
    """Half the range, as a share of the median."""
    middle = median(samples)
    return 50 * (max(samples) - min(samples)) / middle if middle and len(samples) > 1 else None


def median_interval(samples: Sequence[float]) -> tuple[float, float]:
    """Holds the true median with 95% confidence or more, given six or more independent samples
    of any distribution: how many fall below that median is binomial."""
    ordered, count = sorted(samples), len(samples)
    outside, ways = 0, 1
    while 40 * (ways := ways + comb(count, outside + 1)) <= 2**count:
        outside += 1
    return ordered[outside], ordered[count - 1 - outside]


def noise_range(samples: Sequence[float]) -> Range:
    """Where the true time may lie."""
    (low, high), middle = median_interval(samples), median(samples)
    return min(low, middle * (1 - LEAST_NOISE)), max(high, middle * (1 + LEAST_NOISE))


def overlap(one: Range, other: Range) -> bool:
    return one[0] <= other[1] and other[0] <= one[1]


def is_unstable(samples: Sequence[float]) -> bool:
    (low, high), middle = median_interval(samples), median(samples)
    first, _, third = quantiles(samples, n=4)
    return high - low > WIDEST_INTERVAL * middle or third - first > WIDEST_QUARTILES * middle
