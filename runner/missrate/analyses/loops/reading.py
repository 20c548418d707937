"""Reads the simulator's `loops`, and keeps the trials that can be trusted."""

import math
from collections.abc import Iterator, Mapping, Sequence
from itertools import islice, permutations
from typing import NamedTuple

from missrate.analyses.loops.bands import Band
from missrate.analyses.loops.nests import Copy, Nest, Order
from missrate.model.record import Record
from missrate.tools.tracer.findings import Findings

# Of the nest's misses, how many the present order may get wrong when it is made again.
TOLERANCE = 0.02
# Of the predicted misses, how many may be on the nest's lines but outside the code that was tried.
MOST_UNTRIED = 0.05
MOST_UNROLLED = 16
VECTOR_BYTES = 16
UNKNOWN = 0


class Stream(NamedTuple):
    """The accesses of one instruction."""

    base: int
    size: int
    writes: bool
    loop: int
    is_between: bool
    strides: tuple[int, ...]


class Followed(Record):
    """One copy of a nest. The trips and streams are those of its largest execution."""

    is_given_up: bool
    misses: int
    misses_again: int
    trips: list[int]
    streams: list[list[int]]
    trials: list[tuple[int, bool]]
    """The misses of each order and whether it changes the answer, after the present order's."""


class Tried(NamedTuple):
    nest: Nest
    order: Order
    tile: Sequence[int]
    """In the source's iterations, for each loop in the new order."""
    misses: int | None
    """Of all that was counted. Absent if all that is known is that the order matters."""
    order_matters: bool

    @property
    def band(self) -> Band:
        return self.nest.bands[len(self.order.loops)]


def trials(findings: Findings, nests: Sequence[Nest], misses_now: int) -> Iterator[Tried]:
    answers = iter(findings.answers("loops", Followed))
    for nest in nests:
        copies = list(zip(nest.copies, islice(answers, len(nest.copies)), strict=True))
        ran = [(copy, followed) for copy, followed in copies if followed.streams]
        if ran and not any(followed.is_given_up for _, followed in copies):
            yield from _of_nest(nest, ran, misses_now)


def _of_nest(nest: Nest, ran: Sequence[tuple[Copy, Followed]], misses_now: int) -> Iterator[Tried]:
    shapes = [(_streams(followed), copy.element) for copy, followed in ran]
    steps, *others = (_steps(nest, streams, element) for streams, element in shapes)
    is_understood = all(_is_understood(f) for _, f in ran) and all(o == steps for o in others)
    untried = nest.misses - sum(followed.misses for _, followed in ran)
    misses = {
        order: misses_now + sum(f.trials[number][0] - f.trials[0][0] for _, f in ran)
        for number, order in enumerate(nest.orders, 1)
    }
    for number, order in enumerate(nest.orders, 1):
        band = nest.bands[len(order.loops)]
        is_trusted = (
            is_understood
            and all(_matches(band, streams) for streams, _ in shapes)
            and _is_like_the_source(order, steps, misses)
            and untried <= MOST_UNTRIED * misses[order]
            and misses[order] > 0
            and order.tile < min(max(f.trips[loop] for _, f in ran) for loop in order.loops)
        )
        tile = [order.tile * steps[loop] for loop in order.loops if order.tile]
        order_matters = any(followed.trials[number][1] for _, followed in ran)
        if is_trusted or order_matters:
            yield Tried(nest, order, tile, misses[order] if is_trusted else None, order_matters)


def _is_understood(followed: Followed) -> bool:
    return abs(followed.misses_again - followed.misses) <= TOLERANCE * followed.misses


def _streams(followed: Followed) -> list[Stream]:
    return [
        Stream(base, size, bool(writes), loop, bool(is_between), tuple(map(_signed, strides)))
        for base, size, writes, loop, is_between, *strides in followed.streams
    ]


def _signed(number: int) -> int:
    return number - 2**64 if number >= 2**63 else number


def _steps(nest: Nest, streams: Sequence[Stream], element: int) -> list[int]:
    """For each loop, how many of the source's iterations a compiled one does."""
    steps, band = [], nest.bands[max(nest.bands)]
    writes = len(_written(_body(band, streams)))
    for loop in range(nest.depth):
        widest = max((s.size for s in streams if abs(s.strides[loop]) == s.size), default=0)
        parts, size = max(
            (_parts(*pair, loop) for pair in permutations(streams, 2)), default=(1, 0)
        )
        if parts > 1:
            # The fields of a struct look the same, but make no vector and no extra writes.
            has_extra_writes = 0 < writes == parts * len(band.written) and size < VECTOR_BYTES
            steps.append(parts if has_extra_writes or parts * size == widest else UNKNOWN)
        elif element:
            steps.append(max(widest // element, 1))
        else:
            steps.append(UNKNOWN if widest >= VECTOR_BYTES else 1)
    return steps


def _parts(one: Stream, other: Stream, loop: int) -> tuple[int, int]:
    """4 and their size, if the other is a quarter of an iteration ahead of the one."""
    gap, stride = other.base - one.base, abs(one.strides[loop])
    is_part = gap > 0 and stride % gap == 0 and 2 <= stride // gap <= MOST_UNROLLED
    is_alike = (one.strides, one.writes) == (other.strides, other.writes)
    return (stride // gap, one.size) if is_part and is_alike else (1, 0)


def _is_like_the_source(order: Order, steps: Sequence[int], misses: Mapping[Order, int]) -> bool:
    """A vector of four elements misses as four iterations do, if its loop is the innermost. It also
    does in a tile that fits the cache with room to spare, as it does if a larger one is better."""
    if order.tile and UNKNOWN in steps:
        return False
    larger = misses.get(Order(order.loops, 2 * order.tile), math.inf)
    if order.tile and len(steps) == 2 and larger < misses[order]:
        return True
    innermost = order.loops[-1] if len(order.loops) == len(steps) else len(steps) - 1
    return all(step == 1 for loop, step in enumerate(steps) if loop != innermost)


def _body(band: Band, streams: Sequence[Stream]) -> list[Stream]:
    return [s for s in streams if not (s.is_between and s.loop < len(band.variables) - 1)]


def _written(streams: Sequence[Stream]) -> set[tuple[int, tuple[int, ...]]]:
    return {(s.base, s.strides) for s in streams if s.writes and any(s.strides)}


def _matches(band: Band, streams: Sequence[Stream]) -> bool:
    """Whether the addresses show the source's writes, and no others. If not, the compiler has
    merged statements or reordered the loops itself, or the source has changed since."""
    size = len(band.variables)
    body = _body(band, streams)
    seen = [frozenset(at for at in range(size) if strides[at]) for _, strides in _written(body)]
    has_all = all(loops is None or loops in seen for loops in band.written)
    is_unrolled = any(
        one.writes and one.loop == other.loop and _parts(one, other, loop)[0] > 1
        for one, other in permutations(body, 2)
        for loop in range(size)
    )
    is_count_right = len(seen) == len(band.written) or (
        is_unrolled and len(seen) > len(band.written)
    )
    all_move = all(any(s.strides[loop] for s in body) for loop in range(size))
    return has_all and is_count_right and all_move
