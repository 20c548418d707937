"""Lays out the data that a window touches as rows of elements."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from math import isqrt

from missrate.analysis.grouping import grouped, stretches
from missrate.model.steps import Steps

MOST_PICTURES = 6
# Of the busiest's accesses.
LEAST_SHARE = 0.01
# Nameless addresses that lie further apart get a picture each.
WIDEST_GAP = 1 << 15
# The page counts in floating point.
HIGHEST_ADDRESS = 1 << 53


@dataclass(frozen=True)
class Picture:
    datum: int
    steps: list[int]
    """Indexes of those that touch it."""
    low: int
    high: int
    """From element 0 to the last that is touched."""
    element: int
    row: int
    """In elements."""
    row_from: str
    """`type`, `strides`, or empty if it is only for looks."""


def pictures(steps: Steps) -> list[Picture]:
    """Those of the busiest data, in the order of their first use."""
    if steps.of_branches:
        return []
    groups = sorted(_groups(steps), key=len, reverse=True)
    groups = [group for group in groups if len(group) >= LEAST_SHARE * len(groups[0])]
    drawn = [group for group in groups if len({steps.steps[at].address for at in group}) > 1]
    found = [_picture(steps, group) for group in drawn[:MOST_PICTURES]]
    with_rows = (_with_row(picture, found, steps) for picture in found)
    return sorted(with_rows, key=lambda picture: picture.steps[0])


def _groups(steps: Steps) -> Iterator[list[int]]:
    drawable = [(at, step) for at, step in enumerate(steps.steps) if step.address < HIGHEST_ADDRESS]
    for datum, touching in grouped((step.datum, at) for at, step in drawable).items():
        if steps.data[datum].high:
            yield touching
            continue
        by_address = grouped((steps.steps[at].address, at) for at in touching)
        for addresses in stretches(by_address, WIDEST_GAP):
            yield sorted(at for address in addresses for at in by_address[address])


def _picture(steps: Steps, group: list[int]) -> Picture:
    touching = [steps.steps[at] for at in group]
    datum, line = steps.data[touching[0].datum], steps.caches[0].shape.line
    addresses = [step.address for step in touching]
    low = datum.low if datum.high else min(addresses) // line * line
    if steps.typed and low < max(addresses) - low:
        low = 0
    element = datum.element or _element(addresses, [step.size for step in touching], steps)
    if len(datum.dimensions) > 1:
        row, row_from = datum.dimensions[-1], "type"
    else:
        row, row_from = _row_by_strides(addresses, element), "strides"
    return Picture(touching[0].datum, group, low, max(addresses) + 1, element, row, row_from)


def _element(addresses: Sequence[int], sizes: Sequence[int], steps: Steps) -> int:
    if steps.typed:
        return steps.word
    if (size := min(sizes)) > 1:
        return min(size, 8)
    # Some formats of trace give no sizes.
    return next(size for size in (8, 4, 2, 1) if all(address % size == 0 for address in addresses))


def _row_by_strides(addresses: Sequence[int], element: int) -> int:
    """The usual distance between the starts of two runs of neighbours. 0 if there is none."""
    starts = [now for before, now in pairwise(addresses) if not 0 <= now - before <= element]
    distances = Counter(now - before for before, now in pairwise(starts) if now > before)
    for distance, times in distances.most_common(1):
        if times > 1 and 2 * times >= distances.total() and distance % element == 0:
            return distance // element if distance >= 4 * element else 0
    return 0


def _with_row(picture: Picture, all_of_them: Sequence[Picture], steps: Steps) -> Picture:
    """An array that is walked in order shows no rows, and borrows those of its like."""
    if picture.row:
        return picture

    def kind(drawn: Picture) -> tuple[int, int]:
        return drawn.element, steps.data[drawn.datum].high - steps.data[drawn.datum].low

    # All of a trace's arrays are one datum. A program's stack and heap are no arrays.
    is_array = steps.data[picture.datum].high or len(steps.data) == 1
    for other in all_of_them:
        if is_array and other.row and kind(other) == kind(picture):
            return replace(picture, row=other.row, row_from="strides")
    lowest = min(steps.steps[at].address for at in picture.steps)
    elements = (picture.high - lowest) // picture.element
    return replace(picture, row=min(max(1 << isqrt(elements).bit_length(), 8), 64), row_from="")
