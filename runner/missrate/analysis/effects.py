"""What changing one setting does to one figure, among rows that are alike in all else.

A case is one choice of all the other settings. A claim about every case is checked in every case.
"""

from collections.abc import Iterator, Sequence

from missrate.analysis import labels, registry, words
from missrate.analysis.grouping import grouped
from missrate.analysis.rates import NOTABLE_PERCENT
from missrate.analysis.speeds import WITHIN_NOISE
from missrate.analysis.study_columns import Column
from missrate.analysis.weights import Finding, share_saved
from missrate.model.result import Measurement

# Two values are as good as equal if the smaller saves less than this share of the larger.
NEGLIGIBLE = 0.01
# A change is much the same in every case if its factor varies by no more than this.
ALIKE = 1.1
# A case that the winner loses is told from this weight.
NOTABLE_UPSET = 0.1

Pair = tuple[int, int]
"""The row before a change, and the row after it."""


class Effects:
    def __init__(
        self, rows: Sequence[Measurement], column: Column, noun: str, traits: Sequence[str]
    ) -> None:
        """`traits` are the names of the settings that change."""
        self.rows, self.column, self.noun, self.traits = rows, column, noun, traits
        self.settings = (words.item_names if len(traits) > 1 else words.names)(rows, traits)
        """By row, its values of those traits, in words."""
        others = [name for name in labels.varying(rows) if name not in traits]
        self.cases = words.names(rows, others)
        """By row, its other settings, in words."""
        unit = registry.figure(column.figure).unit
        self._is_rate, self._is_count = unit == "%", unit not in ("%", "ratio", "cycles an access")
        largest = max((abs(value) for value in column.values if value is not None), default=0)
        # From 1 miss to 3 weighs little beside a million: differences are weighed against this too.
        self.scale = max(largest, NOTABLE_PERCENT) if self._is_rate else NEGLIGIBLE * largest

    def value(self, row: int) -> float:
        value = self.column.values[row]
        assert value is not None
        return value

    def groups(self) -> list[list[int]]:
        """The rows of each case that have a value, if there are several."""
        known = [at for at, value in enumerate(self.column.values) if value is not None]
        found = grouped((self.cases[at], at) for at in known)
        return [group for group in found.values() if len(group) > 1]

    def is_level(self, pair: Pair) -> bool:
        return self.column.too_close(*pair) or share_saved(*map(self.value, pair)) < NEGLIGIBLE

    def weight(self, pair: Pair) -> float:
        before, after = map(self.value, pair)
        if self.is_level(pair):
            return 0
        return abs(after - before) / max(abs(before), abs(after), self.scale)

    def changes(self, pairs: Sequence[Pair]) -> list[Finding]:
        """The pairs that make the same change are told together."""
        alike = grouped(((self.settings[a], self.settings[b]), (a, b)) for a, b in pairs)
        return list(map(self._change, alike.values()))

    def _change(self, pairs: Sequence[Pair]) -> Finding:
        """Every pair goes from the same setting to the same other one, each in its own case."""
        going = "going from {} to {}".format(*(self.settings[at] for at in pairs[0]))
        if all(map(self.is_level, pairs)):
            return Finding(f"{words.capitalised(going)} {self._nothing(pairs)}.")
        main = max(pairs, key=self.weight)
        verb = "raises" if self._rises(main) else "cuts"
        said = f"{going} {verb} the {self.noun}"
        if len(pairs) > 1 and (factors := self._alike_factors(pairs)):
            least, most = (words.by_how_much(1, factor) for factor in (factors[0], factors[-1]))
            span = f"{least} in every case"
            if least != most:
                span = f"by between {least.removeprefix('by ')} and {most.removeprefix('by ')}"
            return Finding(f"{words.capitalised(said)} {span}.", self.weight(main))
        text = self._in_case(main[1], f"{said} {self._amount(main)}.")
        if len(pairs) > 1:
            text += f" {self._other_end(main, pairs)}"
        return Finding(text, self.weight(main))

    def race(self, groups: Sequence[Sequence[int]]) -> Iterator[Finding]:
        """Which setting has the least and which the most, in the case where they differ most."""
        ends = [(min(group, key=self.value), max(group, key=self.value)) for group in groups]
        if not ends:
            return
        if all(map(self.is_level, ends)):
            yield Finding(f"The choice between {self._names(groups[0])} {self._nothing(ends)}.")
            return
        at = max(range(len(ends)), key=lambda at: self.weight(ends[at]))
        low, high = ends[at]
        winners = self._level_with(low, groups[at])
        losers = [row for row in self._level_with(high, groups[at]) if row not in winners] or [high]
        least, most = ("fewest", "most") if self._is_count else ("lowest", "highest")
        # The shorter list opens, so that it does not run on from the case.
        (first, one), (second, other) = sorted(
            [(winners, least), (losers, most)], key=lambda end: len(end[0])
        )
        text = words.in_case(
            self.cases[low],
            f"{self._have(first)} the {one} {self.noun} ({self._span(first)}), and "
            f"{self._names(second)} the {other} ({self._span(second)}).",
        )
        upsets = [
            (self.weight((best, rival)), best, group)
            for (best, _), group in zip(ends, groups, strict=True)
            for rival in group
            if self.settings[rival] == self.settings[low]
            and rival not in self._level_with(best, group)
        ]
        if upsets and max(upsets)[0] >= NOTABLE_UPSET:
            _, best, group = max(upsets)
            others = self._have(self._level_with(best, group))
            text += " " + self._in_case(best, f"{others} the {least} instead.")
        elif not upsets and len(groups) > 1 and len(winners) == 1:
            text += f" Nothing beats {self.settings[low]} in the other cases either."
        yield Finding(text, self.weight(ends[at]))

    def _names(self, rows: Sequence[int]) -> str:
        return words.listed([self.settings[at] for at in rows])

    def _have(self, rows: Sequence[int]) -> str:
        return f"{self._names(rows)} {'has' if len(rows) == 1 else 'have'}"

    def _span(self, rows: Sequence[int]) -> str:
        ends = (pick(rows, key=self.value) for pick in (min, max))
        return " to ".join(dict.fromkeys(map(self.column.cell, ends)))

    def _level_with(self, row: int, group: Sequence[int]) -> list[int]:
        """Beside 400,000 misses, 3 and 5 are level too."""
        tiny = NEGLIGIBLE**2 * max(abs(self.value(at)) for at in group)
        return [
            at
            for at in group
            if self.is_level((row, at)) or abs(self.value(at) - self.value(row)) < tiny
        ]

    def _rises(self, pair: Pair) -> bool:
        return self.value(pair[1]) > self.value(pair[0])

    def _in_case(self, row: int, text: str) -> str:
        return f"With {self.cases[row]}, {text}" if self.cases[row] else words.capitalised(text)

    def _nothing(self, pairs: Sequence[Pair]) -> str:
        if any(self.column.too_close(*pair) for pair in pairs):
            return f"changes the {self.noun} only {WITHIN_NOISE}"
        if all(self.value(before) == self.value(after) for before, after in pairs):
            return f"makes no difference to the {self.noun}"
        return f"changes the {self.noun} by {NEGLIGIBLE:.0%} at most"

    def _has_factor(self, pair: Pair) -> bool:
        """A percentage of a percentage would only confuse."""
        return min(map(self.value, pair)) > 0 and not self._is_rate

    def _alike_factors(self, pairs: Sequence[Pair]) -> list[float]:
        """From the least change to the greatest, if all go one way and about as far."""
        if any(map(self.is_level, pairs)) or not all(map(self._has_factor, pairs)):
            return []
        factors = [self.value(after) / self.value(before) for before, after in pairs]
        if max(factors) > ALIKE * min(factors) or len(set(map(self._rises, pairs))) > 1:
            return []
        return sorted(factors, key=lambda factor: abs(factor - 1))

    def _amount(self, pair: Pair) -> str:
        ends = "from {} to {}".format(*map(self.column.cell, pair))
        if not self._has_factor(pair):
            return ends
        return f"{words.by_how_much(*map(self.value, pair))}, {ends}"

    def _other_end(self, main: Pair, pairs: Sequence[Pair]) -> str:
        """The case that is least like the main one."""

        def along(pair: Pair) -> float:
            size = 0 if self.is_level(pair) else share_saved(*map(self.value, pair))
            return size if self._rises(pair) == self._rises(main) else -size

        other = min((pair for pair in pairs if pair != main), key=along)
        if self.column.too_close(*other):
            return self._in_case(other[1], f"the change is {WITHIN_NOISE}.")
        if self.is_level(other):
            return self._in_case(other[1], "it makes next to no difference.")
        moves = "raises" if self._rises(other) else "cuts"
        pronoun = "them" if self._is_count else "it"
        amount = self._amount(other).partition(", from")[0]
        instead = " instead" if along(other) < 0 else ""
        return self._in_case(other[1], f"that {moves} {pronoun} {amount}{instead}.")
