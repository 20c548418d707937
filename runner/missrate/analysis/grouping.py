"""Puts things together that share a key, or that lie near each other."""

from collections.abc import Iterable
from typing import TypeVar

Key = TypeVar("Key")
Item = TypeVar("Item")


def grouped(pairs: Iterable[tuple[Key, Item]]) -> dict[Key, list[Item]]:
    """The items of each key. Both keep the order in which they came."""
    groups: dict[Key, list[Item]] = {}
    for key, item in pairs:
        groups.setdefault(key, []).append(item)
    return groups


def stretches(numbers: Iterable[int], widest_gap: int) -> list[list[int]]:
    """The different numbers in order, cut wherever two lie further apart than `widest_gap`."""
    found: list[list[int]] = []
    for number in sorted(set(numbers)):
        if not found or number - found[-1][-1] > widest_gap:
            found.append([])
        found[-1].append(number)
    return found
