"""Summaries of repeated native measurements."""

from collections.abc import Sequence
from statistics import median


def spread_percent(samples: Sequence[float]) -> float | None:
    """Half the range, as a share of the median."""
    middle = median(samples)
    return 50 * (max(samples) - min(samples)) / middle if middle and len(samples) > 1 else None
