"""Decides which sets of traits are much alike. docs/copies.md gives the reasons."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from missrate.grading.copies.traits import Outline

Numbers = NDArray[np.int64]

FEWEST = 12
LONG = 75
"""With fewer shared traits, about 25 statements, people often write the same by themselves."""
OF_THE_LARGER = 0.75
SHORT_OF_THE_SMALLER = 0.85
SHORT_OF_THE_LARGER = 0.7
OF_THE_RARE = 0.7
FEWEST_RARE = 40
LARGEST_SHORT_GROUP = 12
VARIED_TRAITS, VARIED_KINDS = 40, 20
"""Short code with this much in it is not what many write by themselves."""


class Matcher:
    """Memory grows with the number of traits, and not with the number of pairs."""

    def __init__(self, traits: Sequence[Numbers], outlines: Sequence[Outline]) -> None:
        self._count = len(traits)
        self._sizes = np.array([len(own) for own in traits])
        every = np.concatenate(traits)
        order = np.argsort(every, kind="stable")
        # Whoever has a trait stands in one stretch of `_holders`.
        self._holders = np.repeat(np.arange(self._count, dtype=np.int32), self._sizes)[order]
        self._sorted, self._traits = every[order], traits
        self._rare_up_to = max(6, self._count // 10)
        self._rare_sizes = np.array([len(self._stretches(at)[0]) for at in range(self._count)])
        self.usual = self._usual(outlines)
        """Whether each is one of many short submissions that are alike."""

    def matches(self, at: int) -> dict[int, int]:
        """How many traits it shares with each that is like it, the most alike first."""
        rare, shared = self._shared(at)
        larger = np.maximum(self._sizes, self._sizes[at])
        as_a_whole = shared >= OF_THE_LARGER * larger
        fewer_rare = np.minimum(self._rare_sizes, self._rare_sizes[at])
        in_part = (rare >= FEWEST_RARE) & (rare >= OF_THE_RARE * fewer_rare)
        alike = (shared >= LONG) & (as_a_whole | in_part)
        if not self.usual[at]:
            alike |= self._short_and_alike(at, shared) & ~self.usual
        others = np.flatnonzero(alike)
        others = others[np.argsort(-shared[others] / larger[others], kind="stable")]
        return dict(zip(others.tolist(), shared[others].tolist(), strict=True))

    def _stretches(self, at: int) -> tuple[list[slice], list[slice]]:
        """The stretches of `_holders` for a submission's rare traits, and for its common ones."""
        starts = np.searchsorted(self._sorted, self._traits[at], "left").tolist()
        ends = np.searchsorted(self._sorted, self._traits[at], "right").tolist()
        rare: list[slice] = []
        common: list[slice] = []
        for start, end in zip(starts, ends, strict=True):
            (rare if end - start <= self._rare_up_to else common).append(slice(start, end))
        return rare, common

    def _shared(self, at: int) -> tuple[Numbers, Numbers]:
        """How many rare traits, and how many in all, it shares with each other submission."""
        counts = []
        for stretches in self._stretches(at):
            holders = np.concatenate([self._holders[:0], *(self._holders[s] for s in stretches)])
            counts.append(np.bincount(holders, minlength=self._count))
            counts[-1][at] = 0
        return counts[0], counts[0] + counts[1]

    def _short_and_alike(self, at: int, shared: Numbers) -> NDArray[np.bool_]:
        larger = np.maximum(self._sizes, self._sizes[at])
        smaller = np.minimum(self._sizes, self._sizes[at])
        enough = np.maximum(SHORT_OF_THE_SMALLER * smaller, SHORT_OF_THE_LARGER * larger)
        return np.asarray((shared >= FEWEST) & (shared < LONG) & (shared >= enough))

    def _usual(self, outlines: Sequence[Outline]) -> NDArray[np.bool_]:
        """A short match means nothing if many share it, or if others with the same outline
        match each other too: that shows how easily it happens."""
        groups = [1] * self._count
        for at in np.flatnonzero(self._sizes * SHORT_OF_THE_LARGER < LONG).tolist():
            groups[at] += int(self._short_and_alike(at, self._shared(at)[1]).sum())
        everyone = Counter(outlines)
        matched = Counter(o for o, group in zip(outlines, groups, strict=True) if group > 1)
        usual = []
        for outline, group in zip(outlines, groups, strict=True):
            is_easy = matched[outline] - group > max(3, everyone[outline] // 10)
            usual.append(group > LARGEST_SHORT_GROUP or (group > 1 and is_easy))
        has_kinds = np.array([outline.kinds >= VARIED_KINDS for outline in outlines])
        return np.asarray(np.array(usual) & ~(has_kinds & (self._sizes >= VARIED_TRAITS)))
