"""What a comparison shows. A change weighs the rough cost that it adds or saves."""

from collections.abc import Iterator, Sequence

from missrate.analysis import figures, labels, speeds, words
from missrate.analysis.changes import Pair
from missrate.analysis.weights import ASKED, Finding, rough_cycles, share_saved
from missrate.model.counts import D1_MISSES, MISPREDICTS
from missrate.model.names import shortened
from missrate.model.result import UNKNOWN, Measurement

_EVENTS = {"misses": D1_MISSES, "instructions": ("Ir",), "mispredicts": MISPREDICTS}
MOST_TOLD = 12


def about(pairs: Sequence[Pair]) -> list[Finding]:
    afters = [after for _, after in pairs]
    cases = words.names(afters, labels.varying(afters))
    found = [
        Finding(f"With {case}, {each.text}" if case else words.capitalised(each.text), each.weight)
        for case, pair in zip(cases, pairs, strict=True)
        for each in (*_counts(pair), *_time(pair))
    ]
    if found:
        return sorted(found, key=lambda each: -each.weight)[:MOST_TOLD]
    if not any(before.counts.keys() & after.counts.keys() for before, after in pairs):
        return [Finding("These have no simulated counts in common; the measured ones follow.")]
    if any(n != old.counts.get(e, n) for old, new in pairs for e, n in new.counts.items()):
        return [Finding("The instructions, misses and mispredicts are the same in total.")]
    return [Finding("No count changed.")]


def values(figure: str, pair: Pair) -> tuple[float, float] | None:
    before, after = (figures.value_or_none(figure, each) for each in pair)
    return None if before is None or after is None else (before, after)


def _counts(pair: Pair) -> Iterator[Finding]:
    old, new = map(rough_cycles, pair)
    whole = max(sum(old.values()), sum(new.values())) or 1
    for figure in ("cycles", *new):
        if not (ends := values(figure, pair)) or ends[0] == ends[1]:
            continue
        weight = (
            share_saved(*ends) if figure == "cycles" else abs(new[figure] - old[figure]) / whole
        )
        amount = f"{words.by_how_much(*ends)}, " if min(ends) > 0 else ""
        yield Finding(
            f"the {words.noun(figure)} {'rise' if ends[1] > ends[0] else 'fall'} {amount}"
            f"from {ends[0]:,.0f} to {ends[1]:,.0f}.{_mostly_in(figure, pair, ends[1] - ends[0])}",
            weight,
        )


def _mostly_in(figure: str, pair: Pair, change: float) -> str:
    """Only a function that both sides have: one that was renamed has not lost its cost."""
    if figure not in _EVENTS:
        return ""
    old, new = (_by_function(each, _EVENTS[figure]) for each in pair)
    shares = {name: (new[name] - old[name]) / change for name in new if name in old}
    name = max(shares, key=lambda each: shares[each], default=UNKNOWN)
    if name == UNKNOWN or shares[name] <= 0.5:
        return ""
    return f" {'All' if shares[name] == 1 else 'Most'} of the change is in {shortened(name)}."


def _by_function(measurement: Measurement, events: Sequence[str]) -> dict[str, int]:
    found: dict[str, int] = {}
    for cost in measurement.functions:
        found[cost.name] = found.get(cost.name, 0) + sum(cost.counts.get(e, 0) for e in events)
    return found


def _time(pair: Pair) -> Iterator[Finding]:
    if not (ends := values("ticks", pair)) or min(ends) <= 0:
        return
    if speeds.within_noise(*pair):
        yield Finding(f"the measured time changes only {speeds.WITHIN_NOISE}.")
        return
    moves = "rises" if ends[1] > ends[0] else "falls"
    yield Finding(
        f"the measured time {moves} {words.by_how_much(*ends)}, "
        f"from {speeds.significant(ends[0])} to {speeds.significant(ends[1])} ticks.",
        ASKED + share_saved(*ends),
    )
