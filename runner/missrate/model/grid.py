"""The geometries of a sweep."""

import itertools

from missrate.model.errors import InputError
from missrate.model.geometry import (
    CACHEGRIND_SMALLEST_LINE,
    Geometry,
    Level,
    Policy,
    broken_rule,
    is_power_of_two,
    nearest_valid,
    resolve_ways,
)
from missrate.model.record import Record

MOST_COMBINATIONS = 20_000
MOST_LINES_IN_ALL = 1 << 27


class Grid(Record):
    level: Level = "D1"
    sizes: list[int]
    ways: list[int]
    """0 stands for fully associative."""
    lines: list[int]

    def points(self, policy: Policy) -> tuple[list[Geometry], int]:
        """The possible geometries, and how many combinations are left out."""
        count = len(self.sizes) * len(self.ways) * len(self.lines)
        if count > MOST_COMBINATIONS:
            raise InputError(f"That is {count:,} geometries; the limit is {MOST_COMBINATIONS:,}.")
        shapes = [
            (size, resolve_ways(size, ways, line), line)
            for line, size, ways in itertools.product(self.lines, self.sizes, self.ways)
        ]
        possible = [
            Geometry(size=size, ways=ways, line=line)
            for size, ways, line in shapes
            if not broken_rule(size, ways, line)
            and (policy.replacement != "plru" or is_power_of_two(ways))
        ]
        if not possible:
            rule = broken_rule(*shapes[0]) or "tree-PLRU needs a power of two of ways"
            nearest = " or ".join(map(str, nearest_valid(*shapes[0])))
            raise InputError(f"No cache of this grid is possible: {rule}. Nearest: {nearest}.")
        # A grid that cachegrind could otherwise check stays one that it can.
        if not policy.differences() and min(self.lines) >= CACHEGRIND_SMALLEST_LINE:
            possible = [cache for cache in possible if cache.lines > 1] or possible
        distinct = list(dict.fromkeys(possible))
        if sum(cache.lines for cache in distinct) > MOST_LINES_IN_ALL:
            raise InputError(
                f"These caches hold over {MOST_LINES_IN_ALL:,} lines in all, which is the limit. "
                "Sweep fewer or smaller sizes."
            )
        return distinct, count - len(possible)
