"""A list that names one thing twice, in whatever spelling, measures it once."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from missrate.machine.table import machine_traits
from missrate.model.identity import Identity
from missrate.model.machine import Machine
from missrate.targets.request import Variant

Item = TypeVar("Item")


def distinct(
    items: Iterable[Item], key: Callable[[Item], Hashable] = lambda item: item
) -> list[Item]:
    """The first of each kind, in order."""
    found: dict[Hashable, Item] = {}
    for item in items:
        found.setdefault(key(item), item)
    return list(found.values())


def distinct_variants(variants: Iterable[Variant]) -> list[Variant]:
    return distinct(variants, lambda variant: variant.identity)


def distinct_machines(machines: Iterable[Machine]) -> list[Machine]:
    """Machines that differ, but have the same name and caches, are numbered to tell them apart."""
    seen: Counter[Identity] = Counter()
    found = []
    for machine in distinct(machines, lambda given: Identity.of(machine_traits(given), given)):
        label = Identity.of(machine_traits(machine))
        seen[label] += 1
        name = f"{machine.name} ({seen[label]})" if seen[label] > 1 else machine.name
        found.append(machine.model_copy(update={"name": name}))
    return found
