"""Finds the arrays within one block, from the stretches of it that instructions walk."""

from collections.abc import Sequence
from typing import NamedTuple

MOST_PARTS = 64
LEAST_SHARE_OF_A_PART = 0.002
MOST_SHARE_ACROSS = 0.25


class Stretch(NamedTuple):
    low: int
    high: int
    misses: int


def parts_of(address: int, size: int, stretches: Sequence[Stretch]) -> list[tuple[int, int]]:
    """Where each starts and ends within the block, or nothing if it is used as one array.

    Stretches that overlap are one part. One that runs across several parts, as clearing the whole
    block does, is overlooked as long as such stretches miss little."""
    inside = [s for s in stretches if address <= s.low and s.high <= address + size]
    misses, across = sum(stretch.misses for stretch in inside), 0
    parts: list[tuple[int, int]] = []
    for low, high, its_misses in sorted(inside, key=lambda s: -s.misses / (s.high - s.low)):
        if its_misses < LEAST_SHARE_OF_A_PART * misses:
            continue
        overlapped = [part for part in parts if part[0] < high and low < part[1]]
        if len(overlapped) > 1:
            across += its_misses
            continue
        for part in overlapped:
            parts.remove(part)
            low, high = min(low, part[0]), max(high, part[1])
        parts.append((low, high))
    if not 1 < len(parts) <= MOST_PARTS or across > MOST_SHARE_ACROSS * misses:
        return []
    return sorted((low - address, high - address) for low, high in parts)
