"""Which comparisons a set of rows invites, and which would only repeat what was asked for.

That a larger input takes longer, that a larger cache misses less and that Belady's replacement
misses least all follow from the inputs. For those, only how much is worth telling.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import pairwise

from missrate.analysis import labels
from missrate.analysis.effects import Effects, Pair
from missrate.analysis.weights import Finding
from missrate.model.counts import DATA_ACCESSES, total
from missrate.model.geometry import ALL_LEVELS, parse_geometry
from missrate.model.result import Measurement

_SIZES = ("bytes", "bits", "n", "nodes", "increments", "rounds")
# A program's own parameter is a size if its largest value does this many times the work.
MORE_WORK = 1.5
# A total grows in proportion to a size if its power is this close to 1.
LINEAR = 0.1


def is_size(rows: Sequence[Measurement], trait: str) -> bool:
    """Whether it says how much work there is."""
    values = [_number(row, trait) for row in rows]
    if trait not in rows[0].parameters or None in values:
        return False
    if trait in _SIZES:
        return True
    work = [total(row.counts, DATA_ACCESSES) or row.counts.get("Ir", 0) for row in rows]
    ordered = sorted(zip(values, work, strict=True))
    return ordered[-1][1] >= MORE_WORK * ordered[0][1] > 0


def _number(row: Measurement, trait: str) -> int | None:
    """Its place along a trait that runs from small to large."""
    value = str(labels.traits(row).get(trait))
    if trait in ALL_LEVELS and "," in value:
        return parse_geometry(value, trait).size
    return int(value) if value.isdecimal() else None


def findings(effects: Effects) -> Iterator[Finding]:
    """For a trait with no baseline: a change if it has two values, or else a race or a step."""
    (trait,), groups = effects.traits, effects.groups()
    if not groups:
        return
    if is_scale(effects):
        ordered = [sorted(g, key=lambda at: _number(effects.rows[at], trait) or 0) for g in groups]
        steps = effects.changes(_neighbours(ordered))
        if any(step.weight for step in steps):
            yield max(steps, key=lambda step: step.weight)
        else:
            yield from effects.race(groups)
    elif max(map(len, groups)) == 2:
        yield from effects.changes(_neighbours(groups))
    else:
        yield from race(effects)
        bounds = [(g[0], at) for g in groups for at in g[1:] if _is_a_bound(effects, at)]
        yield from effects.changes(bounds)


def is_scale(effects: Effects) -> bool:
    """Whether the trait is the size of the input or of a cache."""
    trait, rows = effects.traits[0], effects.rows
    if trait in ALL_LEVELS:
        sizes = {_number(row, trait) for row in rows}
        return len(sizes) == len(set(effects.settings))
    return is_size(rows, trait)


def race(effects: Effects) -> Iterator[Finding]:
    groups = [[at for at in group if not _is_a_bound(effects, at)] for group in effects.groups()]
    if groups and max(map(len, groups)) > 2:
        yield from effects.race([group for group in groups if len(group) > 1])
    elif not effects.column.ranges:
        yield from effects.changes(_neighbours(groups))


def _is_a_bound(effects: Effects, row: int) -> bool:
    is_opt = labels.traits(effects.rows[row]).get("replacement") == "opt"
    return is_opt and "replacement" in effects.traits


def _neighbours(groups: Sequence[Sequence[int]]) -> list[Pair]:
    return [pair for group in groups for pair in pairwise(group)]


def growth(effects: Effects) -> Iterator[Finding]:
    """The power of the input's size that a total grows with, over the larger half of the sizes."""
    sizes = [_number(row, effects.traits[0]) or 0 for row in effects.rows]
    different = sorted(set(sizes))
    small, large = different[(len(different) - 1) // 2], different[-1]
    if not 0 < 2 * small <= large:
        return
    powers = []
    for group in effects.groups():
        values = {sizes[at]: effects.value(at) for at in group}
        if min(values.get(small, 0), values.get(large, 0)) > 0:
            powers.append(math.log(values[large] / values[small], large / small))
    if not powers:
        return
    span = " to ".join(dict.fromkeys(f"{power:.1f}" for power in (min(powers), max(powers))))
    how = f"as the size to the power {span}, where 1 would be in proportion"
    if all(abs(power - 1) <= LINEAR for power in powers):
        how = "in proportion to the size"
    start, end = (effects.settings[sizes.index(size)] for size in (small, large))
    yield Finding(f"From {start} to {end}, the {effects.noun} grow {how}.")
