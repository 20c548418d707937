"""Cures for arrays that are walked side by side and meet in the same sets. Each cure moves every
array a little further than the one before, so that they spread over the sets."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from math import lcm

from missrate.analysis import words
from missrate.analysis.advice import placing
from missrate.analysis.advice.arrays import Array, Candidate, candidate, conflicts_of
from missrate.analysis.rates import Rate
from missrate.model.advice import Relayout, round_up
from missrate.model.explanation import Explanation
from missrate.model.geometry import Geometry
from missrate.model.units import format_bytes
from missrate.model.usage import SITE

MOST_WAYS_OF_GROWTH = 8


def same_sets(cache: Geometry) -> str:
    span = format_bytes(cache.sets * cache.line)
    return f"addresses a multiple of {span} apart compete for one set"


def _steps(count: int, cache: Geometry) -> list[int]:
    """One line, and as far as spreads that many arrays over all the sets."""
    return sorted({cache.line, max(cache.sets // count, 1) * cache.line})


def _own_conflicts(array: Array, explanation: Explanation) -> Rate:
    conflicts = conflicts_of(array.name, explanation)
    return Rate(conflicts.get(array.name, 0), sum(conflicts.values()))


def spread_blocks(array: Array, explanation: Explanation, cache: Geometry) -> Iterator[Candidate]:
    """For the blocks of one line. Padding is simpler than staggering, where malloc lets it work."""
    own = _own_conflicts(array, explanation)
    if len(array.extents) < 2 or 2 * own.part <= own.whole:
        return
    blocks = explanation.heap.blocks_of(array.name)
    if any(placing.is_mapped(at, some) or some.alignment > cache.line for at, some in blocks):
        yield from staggered([array], explanation, cache)
        return
    evidence = f"They evict one another in {own.part:,} conflict misses: {same_sets(cache)}."
    usual = max((some for _, some in blocks), key=lambda some: some.count)
    if usual.spacing:
        evidence += f" malloc put them {usual.spacing:,} bytes apart."
    unit = lcm(array.usage.element or 1, usual.alignment or 1)
    for by in dict.fromkeys(round_up(lines * cache.line, unit) for lines in (1, 2)):
        change = f"Add {by:,} unused bytes to the end of {array.each}"
        edits = (array.shifted(address, size, 0, by) for address, size in array.extents)
        yield from candidate(array.advice("pad-rows", change, evidence, by), edits, explanation)


def staggered(
    arrays: Sequence[Array], explanation: Explanation, cache: Geometry
) -> Iterator[Candidate]:
    """Each grows by a whole way of the cache. That leaves all data in its sets, whatever order and
    alignment the compiler or malloc gives it. The first of `arrays` has the most conflicts."""
    span, element = cache.sets * cache.line, lcm(*(a.usage.element or 1 for a in arrays))
    growth, ordered = lcm(span, element), sorted(arrays, key=_in_reading_order)
    extents = [(array, *extent) for array in ordered for extent in array.extents]
    if growth > MOST_WAYS_OF_GROWTH * span or len(extents) > placing.MOST_MOVES:
        return
    names = {array.name for array in arrays}
    among = sum(e.conflict_misses for e in explanation.evictions if {e.evictor, e.victim} <= names)
    evidence = (
        f"They evict one another in {among:,} conflict misses: {same_sets(cache)}, which holds "
        f"{cache.ways} line{'s' * (cache.ways > 1)}. Growing by {growth:,} bytes moves no other "
        "data to another set."
    )
    for step in sorted({round_up(step, element) for step in _steps(len(extents), cache)}):
        if (turn := span // step) < 2:
            continue
        change = (
            f"Stagger {_titles(ordered)}: make each {growth:,} bytes longer, and leave {step:,} "
            "more bytes unused at the start of each than of the one before"
        )
        change += f", going back to none after every {turn}" if turn < len(extents) else ""
        edits = (
            array.shifted(address, size, number % turn * step, growth)
            for number, (array, address, size) in enumerate(extents)
        )
        yield from candidate(arrays[0].advice("shift", change, evidence, step), edits, explanation)


def _in_reading_order(array: Array) -> tuple[bool, str, int]:
    """a9 comes before a10, and line 9 before line 10."""
    stem = array.name.rstrip("0123456789")
    return bool(SITE.fullmatch(array.name)), stem, int(array.name[len(stem) :] or 0)


def _titles(arrays: Sequence[Array]) -> str:
    if len(arrays) > 1 and all(SITE.fullmatch(a.name) and not a.several for a in arrays):
        return f"the blocks from {words.listed([array.name for array in arrays], len(arrays))}"
    return words.listed([array.title for array in arrays], len(arrays))


def spread_parts(array: Array, explanation: Explanation, cache: Geometry) -> Iterator[Candidate]:
    """For one block that the program has carved into arrays."""
    own, usage = _own_conflicts(array, explanation), array.usage
    if not usage.parts or 2 * own.part <= own.whole:
        return
    starts = [start for start, _ in usage.parts[1:]]
    evidence = (
        f"The program walks {len(usage.parts)} separate parts of it, which evict one another in "
        f"{own.part:,} conflict misses: {same_sets(cache)}."
    )
    is_one_struct = usage.element == usage.size
    for step in _steps(len(usage.parts), cache):
        by = step if is_one_struct else array.whole_elements(step)
        which = "each of the parts of {} that start" if starts[1:] else "the part of {} that starts"
        change = (
            f"Leave {by:,} unused bytes before {which.format(array.title)} {_series(starts)} bytes "
            "into it"
        )
        moves = [
            Relayout(usage.address + low, usage.address + high, high - low, high - low, gaps * by)
            for gaps, (low, high) in enumerate(pairwise([*starts, usage.size]), 1)
        ]
        edit = array.edit(usage.address, usage.size, len(starts) * by, *moves)
        yield from candidate(array.advice("shift", change, evidence, by), [edit], explanation)


def is_even(numbers: Sequence[int]) -> bool:
    return len({after - before for before, after in pairwise(numbers)}) <= 1


def _series(numbers: Sequence[int]) -> str:
    """Without separators of thousands, which would be taken for the list's commas."""
    if len(numbers) > 4 and is_even(numbers):
        return f"{numbers[0]}, {numbers[1]} and so on to {numbers[-1]}"
    return words.listed([str(number) for number in numbers], len(numbers))
