"""The textbook predictors with dictionaries for tables, written apart from the C that they check."""

from collections import defaultdict


class Counters:
    def __init__(self, start=1):
        self.values = defaultdict(lambda: start)

    def guess_and_learn(self, key, taken):
        old = self.values[key]
        self.values[key] = min(old + 1, 3) if taken else max(old - 1, 0)
        return old > 1


def last(outcomes, count):
    """As a number whose lowest bit is the newest."""
    return sum(taken << age for age, taken in enumerate(outcomes[: -count - 1 : -1]))


def onebit(branches, bits):
    before = {}
    for address, taken in branches:
        yield before.get(address % 2**bits, False)
        before[address % 2**bits] = taken


def bimodal(branches, bits):
    table = Counters()
    return (table.guess_and_learn(address % 2**bits, taken) for address, taken in branches)


def _with_history(branches, key, start=1):
    table, outcomes = Counters(start), []
    for address, taken in branches:
        yield table.guess_and_learn(key(address, outcomes), taken)
        outcomes.append(taken)


def gshare(branches, bits, history):
    return _with_history(branches, lambda address, past: address % 2**bits ^ last(past, history))


def cachegrind(branches):
    return _with_history(branches, lambda address, past: (address % 128, last(past, 7)), start=0)


def local(branches, history, bits):
    table, outcomes = Counters(), defaultdict(list)
    for address, taken in branches:
        own = outcomes[address % 2**bits]
        yield table.guess_and_learn(last(own, history), taken)
        own.append(taken)


def tournament(branches, global_bits, history, bits):
    globally = _with_history(branches, lambda _, past: last(past, global_bits))
    chooser, outcomes = Counters(), []
    for (_, taken), far, near in zip(
        branches, globally, local(branches, history, bits), strict=True
    ):
        key = last(outcomes, global_bits)
        yield far if far == near or not chooser.guess_and_learn(key, near == taken) else near
        outcomes.append(taken)


KINDS = {
    "taken": lambda branches: [True] * len(branches),
    "not-taken": lambda branches: [False] * len(branches),
    **{kind.__name__: kind for kind in (onebit, bimodal, gshare, cachegrind, local, tournament)},
}


def mispredicts(name, branches):
    kind, *numbers = name.split(":")
    guesses = KINDS[kind](branches, *map(int, numbers))
    return sum(guess != taken for guess, (_, taken) in zip(guesses, branches, strict=True))
