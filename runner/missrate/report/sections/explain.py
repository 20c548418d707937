"""The sections of `--explain`."""

from collections.abc import Mapping

from missrate.analysis import sharing
from missrate.analysis.causes import misses_by_cause
from missrate.analysis.rates import Rate
from missrate.model.counts import Counts
from missrate.model.explanation import CAUSES, OTHER_CAUSES, OUTCOMES, Explanation, Outcomes
from missrate.model.geometry import Geometry
from missrate.model.result import Measurement
from missrate.report.document import (
    Block,
    Card,
    Cards,
    Cell,
    Chart,
    Note,
    Section,
    Series,
    Table,
    number,
    share,
)
from missrate.report.sections import why_branches

MOST_SYMBOLS = 12
MOST_PAIRS = 10
MOST_BANDS = 6
_SHARING = {"True sharing": "true_sharing", "False sharing": "false_sharing"}


def sections(measurement: Measurement, charts: bool) -> list[Section]:
    return [*_of_misses(measurement, charts), *why_branches.sections(measurement)]


def _of_misses(measurement: Measurement, charts: bool) -> list[Section]:
    explanation = measurement.explanation
    if not (explanation and measurement.machine):
        return []
    cache = measurement.machine.D1
    by_cause = misses_by_cause(measurement)
    misses = sum(by_cause.values())
    cards = [
        Card(f"{cause.title()} misses", number(count), f"{Rate(count, misses)} of the D1 misses")
        for cause, count in by_cause.items()
    ]
    meanings = (
        "Cold: the line was never in the cache. Capacity: a fully associative LRU cache of the "
        "same size would miss too. Conflict: it would not."
    )
    if "invalidated" in by_cause:
        meanings += " Invalidated: a flush, or an inclusive level below, took the line away."
    if measurement.multicore:
        shared = sharing.misses(measurement.counts)
        for title, event in _SHARING.items():
            count = measurement.counts[event]
            detail = f"{Rate(count, shared)} of the coherence misses on the bus"
            cards.append(Card(title, number(count), detail))
        meanings += (
            " Coherence: another core's write took the line away. That is true sharing if the miss "
            "touches a byte that another core has written since, and false sharing otherwise."
        )
    by_data = measurement.multicore.data if measurement.multicore else None
    pictures: list[Block] = []
    if charts and explanation.samples.time:
        pictures = [
            *_timeline(explanation),
            _by_set(explanation, cache),
            *_reuse(explanation, cache, bool(measurement.multicore)),
        ]
    return [
        Section(
            "Why the misses happen",
            [
                Cards(cards),
                Note(meanings),
                _by_symbol(explanation, by_cause, "By data symbol", by_data),
                *_pairs(explanation),
            ],
            "simulated",
            in_terminal=True,
        ),
        Section(
            "Why the lower levels miss",
            _lower_levels(measurement, explanation),
            "simulated",
            in_terminal=measurement.machine.is_hierarchy and not measurement.multicore,
        ),
        Section("Where and when", pictures, "simulated"),
    ]


def _lower_levels(measurement: Measurement, explanation: Explanation) -> list[Block]:
    return [
        _by_symbol(below, misses_by_cause(measurement, level), f"{level}, by data symbol")
        for level, below in explanation.below.items()
        if below.symbols
    ]


def _causes_in(explanation: Explanation) -> list[str]:
    met = [cause for cause in OTHER_CAUSES if any(getattr(s, cause) for s in explanation.sets)]
    return [*CAUSES, *met]


def _ranked(explanation: Explanation) -> list[tuple[str, Outcomes]]:
    return sorted(explanation.symbols.items(), key=lambda pair: (-pair[1].misses, pair[0]))


def _by_symbol(
    explanation: Explanation,
    by_cause: dict[str, int],
    caption: str,
    by_data: Mapping[str, Counts] | None = None,
) -> Table:
    """`by_data` has the bus's counts, which split the coherence misses."""
    misses = sum(by_cause.values())
    ranked = _ranked(explanation)
    shown, rest = ranked[:MOST_SYMBOLS], [outcomes for _, outcomes in ranked[MOST_SYMBOLS:]]
    if rest:
        sums = {name: sum(getattr(each, name) for each in rest) for name in OUTCOMES}
        shown.append(("all others", Outcomes(**sums)))
    rows: list[list[Cell | str]] = [
        [
            name,
            number(outcomes.accesses),
            number(outcomes.misses),
            str(Rate(outcomes.misses, outcomes.accesses)),
            *(share(getattr(outcomes, cause), misses) for cause in by_cause),
        ]
        for name, outcomes in shown
    ]
    columns = ["Data", "Accesses", "Misses", "Miss rate", *map(str.title, by_cause)]
    if by_data is not None:
        columns += _SHARING
        for event in _SHARING.values():
            split = [by_data.get(name, {}).get(event, 0) for name, _ in ranked]
            split[MOST_SYMBOLS:] = [sum(split[MOST_SYMBOLS:])]
            for row, count in zip(rows, split, strict=False):
                row.append(share(count, misses))
    return Table(columns, rows, caption)


def _pairs(explanation: Explanation) -> list[Block]:
    conflicts = sum(pair.conflict_misses for pair in explanation.evictions)
    rows: list[list[Cell | str]] = [
        [pair.evictor, pair.victim, number(pair.lines), share(pair.conflict_misses, conflicts)]
        for pair in explanation.evictions[:MOST_PAIRS]
    ]
    columns = ["An access to", "evicts a line of", "Times", "Conflict misses caused"]
    return [Table(columns, rows, "Which symbol evicts which", (0, 1))] if rows else []


def _timeline(explanation: Explanation) -> list[Block]:
    """Each symbol gets a band of its own, since the gaps between them would dwarf the data."""
    samples = explanation.samples
    seen = set(samples.symbol)
    names = [name for name, _ in _ranked(explanation) if name in seen][:MOST_BANDS]
    ranks: dict[tuple[str, int], float] = {}
    for band, name in enumerate(reversed(names)):
        pairs = zip(samples.address, samples.symbol, strict=True)
        used = sorted({address for address, symbol in pairs if symbol == name})
        for place, address in enumerate(used):
            ranks[name, address] = band + 0.06 + 0.88 * (place + 0.5) / len(used)
    columns = (samples.time, samples.address, samples.symbol, samples.outcome)
    series = []
    for name in ("hits", *_causes_in(explanation)):
        outcome, label = OUTCOMES.index(name), "hit" if name == "hits" else f"{name} miss"
        dots = [
            (time, ranks[symbol, address])
            for time, address, symbol, got in zip(*columns, strict=True)
            if got == outcome and symbol in names
        ]
        series.append(Series(label, [x for x, _ in dots], [y for _, y in dots]))
    marks = [(band + 0.5, name) for band, name in enumerate(reversed(names))]
    accesses = sum(outcomes.accesses for outcomes in explanation.symbols.values())
    shown = "Every access is shown."
    if len(samples.time) < accesses:
        shown = f"A sample of {len(samples.time):,} of the {accesses:,} accesses is shown."
    return [
        Chart("Addresses against time", "points", "data accesses so far", "", series, marks=marks),
        Note(f"{shown} Within each symbol's band, addresses rise upwards and gaps are closed."),
    ]


def _by_set(explanation: Explanation, cache: Geometry) -> Chart:
    group = cache.sets // len(explanation.sets)
    starts = [at * group for at in range(len(explanation.sets))]
    series = [
        Series(cause, starts, [getattr(outcomes, cause) for outcomes in explanation.sets])
        for cause in _causes_in(explanation)
    ]
    label = "set" if group == 1 else f"set, in groups of {group}"
    return Chart("Misses by set", "columns", label, "D1 misses", series)


def _reuse(explanation: Explanation, cache: Geometry, has_cores: bool) -> list[Block]:
    accesses = sum(outcomes.accesses for outcomes in explanation.symbols.values())
    settled = next(
        lines for lines, within in explanation.reuse if within == explanation.reuse[-1][1]
    )
    curve = [pair for pair in explanation.reuse if pair[0] <= 2 * max(settled, cache.lines)]
    series = Series("", [n for n, _ in curve], [100 - 100 * hits / accesses for _, hits in curve])
    return [
        Chart(
            "Reuse distance",
            "steps",
            "other lines used in between",
            "% of accesses at least this far",
            [series],
            x_doubles=True,
            marks=[(cache.lines, "this cache")],
        ),
        Note(
            "This is also the miss rate of a fully associative LRU cache of that many lines"
            + (", if no other core took lines from it. " if has_cores else ". ")
            + "First uses count as infinitely far."
        ),
    ]
