"""`tage:KIB` by the rules of TAGE (Seznec and Michaud, 2006) and of its statistical corrector
(Seznec, 2011), with the sizes and hashes that docs/branches.md gives.

It shares no method with the C that it checks. Tables are dictionaries, each counter is an object,
and the hash of a history is added up anew from its branches every time.
"""

from collections import Counter, defaultdict
from dataclasses import dataclass, field

import numpy

WORD, GOLDEN = 2**64, 0x9E3779B97F4A7C15
HISTORY_LENGTHS = [4, 8, 12, 16, 21, 28, 38, 52, 76, 120, 210, 400, 850, 2000]
POWERS = numpy.array([pow(GOLDEN, age + 1, WORD) for age in range(2000)], dtype=numpy.uint64)


def hashed(address, table, clue):
    return (clue ^ address * GOLDEN * (2 * table + 1)) * GOLDEN % WORD


def index(hash_value, size):
    return hash_value % WORD // 2**32 * size // 2**32


@dataclass
class Saturating:
    """A counter that says yes from 0 up."""

    bits: int
    value: int = 0

    @property
    def says(self):
        return self.value >= 0

    @property
    def confidence(self):
        return abs(2 * self.value + 1) // 2

    def learn(self, yes):
        moved = self.value + (1 if yes else -1)
        if -(2 ** (self.bits - 1)) <= moved < 2 ** (self.bits - 1):
            self.value = moved


@dataclass
class Entry:
    tag: int = 0
    counter: Saturating = field(default_factory=lambda: Saturating(3))
    useful: bool = False


class Corrector:
    """Ten counters vote, and TAGE's guess has a vote that grows with its confidence."""

    def __init__(self, budget):
        self.past_count = budget // 4 // (16 + 12)
        self.vote_count = (budget - self.past_count * (16 + 12)) // 6
        self.bits = self.past_count * (16 + 12) + self.vote_count * 6
        self.votes = defaultdict(lambda: Saturating(6))
        self.pasts = defaultdict(lambda: ("0" * 16, 0))

    def guess_and_learn(self, address, taken, history, guess, confidence):
        own = index(address * GOLDEN, self.past_count)
        outcomes, repeats = self.pasts[own]
        clues = [2 * repeats + int(outcomes[-1])] * 2 + [2 * confidence + guess]
        clues += [int(outcomes[-length:], 2) for length in (3, 6, 11, 16)]
        clues += [history(length) + guess for length in (4, 10, 22)]
        voters = [
            self.votes[index(hashed(address, table, clue), self.vote_count)]
            for table, clue in enumerate(clues)
        ]
        total = sum(2 * voter.value + 1 for voter in voters)
        total += 16 * (confidence + 1) * (1 if guess else -1)
        if (total >= 0) != taken or abs(total) < 64:
            for voter in voters:
                voter.learn(taken)
        repeats = (repeats + 1) % 2**12 if int(outcomes[-1]) == taken else 0
        self.pasts[own] = (f"{outcomes[1:]}{taken:d}", repeats)
        return total >= 0


class Tage:
    def __init__(self, kib):
        budget = kib * 8192
        self.lengths = [length for length in HISTORY_LENGTHS if 2 * length <= budget / 12]
        self.corrector = Corrector(budget // 8)
        self.base_count = budget // 16 // 3
        others = 2 * self.lengths[-1] + 3 * self.base_count + 5 + 10 + self.corrector.bits
        self.entry_count = (budget - others) // (11 + 3 + 1)
        self.bits = others + self.entry_count * (11 + 3 + 1)
        self.base = defaultdict(lambda: Saturating(3, -1))
        self.entries = defaultdict(Entry)
        self.trusts_weak, self.crowding = Saturating(5), 0
        self.newest_first = numpy.zeros(self.lengths[-1], dtype=numpy.uint64)
        self.rules_used = Counter()

    def guess_and_learn(self, address, taken):
        sums = numpy.cumsum(self.newest_first * POWERS[: len(self.newest_first)])

        def history(length):
            return int(sums[length - 1])

        hashes = [hashed(address, n, history(length)) for n, length in enumerate(self.lengths)]
        places = [(index(value, self.entry_count), value // 2**21 % 2**11) for value in hashes]
        matches = [n for n, (at, tag) in enumerate(places) if self.entries[at].tag == tag]
        matched = [self.entries[places[table][0]] for table in matches]
        base = self.base[index(address * GOLDEN, self.base_count)]
        *_, alternate, provider = [base, base, *(entry.counter for entry in matched)]

        is_weak = provider.confidence == 0
        chosen = alternate if is_weak and not self.trusts_weak.says else provider
        self.rules_used["alternate"] += chosen.says != provider.says
        guess = self.corrector.guess_and_learn(
            address, taken, history, chosen.says, provider.confidence
        )
        self.rules_used["corrected"] += guess != chosen.says

        was_right = provider.says == taken
        if provider.says != alternate.says:
            if is_weak:
                self.trusts_weak.learn(was_right)
            if was_right:
                matched[-1].useful = True
        if matched and is_weak and not was_right:
            alternate.learn(taken)
        provider.learn(taken)
        if not was_right and guess != taken:
            self.allocate(places[max(matches, default=-1) + 1 :], taken)

        self.newest_first[1:] = self.newest_first[:-1]
        self.newest_first[0] = address * GOLDEN % WORD // 2**62 ^ taken
        return guess

    def allocate(self, longer, taken):
        """Up to two weak entries, never in neighbouring tables, in place of ones not yet useful."""
        for _ in range(2):
            while longer and self.entries[longer[0][0]].useful:
                self.crowding += 1
                longer = longer[1:]
            if longer:
                at, tag = longer[0]
                self.entries[at] = Entry(tag, Saturating(3, 0 if taken else -1))
                self.crowding = max(self.crowding - 2, 0)
                longer = longer[2:]
        if self.crowding + len(self.lengths) >= 2**10:
            self.rules_used["aged"] += 1
            self.crowding = 0
            for entry in self.entries.values():
                entry.useful = False
