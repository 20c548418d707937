"""The sections of `--explain` about misses."""

from collections.abc import Mapping, Sequence

from missrate.analyses.causes import advice
from missrate.analyses.causes.findings import misses_by_cause
from missrate.analyses.usage import section as usage
from missrate.analysis import sharing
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
    Details,
    Note,
    Section,
    Series,
    Table,
    number,
    share,
)

MOST_SYMBOLS = 12
MOST_PAIRS = 10
# Past the first few, a row needs this share of the whole.
FEW_ROWS = 4
LEAST_SHARE = 0.005
MOST_BANDS = 6
_SHARING = {"True sharing": "true_sharing", "False sharing": "false_sharing"}


def leading_sections(measurement: Measurement, charts: bool) -> list[Section]:
    return [advice.section(measurement)]


def sections(measurement: Measurement, charts: bool) -> list[Section]:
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
        "Cold: the line had never been in the cache. Capacity: the cache is too small, for a fully "
        "associative LRU cache of the same size would miss too. Conflict: that cache would hit, so "
        "there was room, but the line's set was full, or another policy or a prefetch evicted it."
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
                *_by_symbol(explanation, by_cause, "By variable", by_data),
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
        block
        for level, below in explanation.below.items()
        if below.symbols
        for block in _by_symbol(below, misses_by_cause(measurement, level), f"{level}, by variable")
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
) -> list[Block]:
    """`by_data` has the bus's counts, which split the coherence misses."""
    misses = sum(by_cause.values())
    ranked = _ranked(explanation)
    split = _SHARING if by_data is not None else {}

    def row(title: Cell, members: Sequence[tuple[str, Outcomes]]) -> list[Cell | str]:
        sums = Outcomes(
            **{n: sum(getattr(outcomes, n) for _, outcomes in members) for n in OUTCOMES}
        )
        on_bus = [(by_data or {}).get(name, {}) for name, _ in members]
        return [
            title,
            number(sums.accesses),
            number(sums.misses),
            str(Rate(sums.misses, sums.accesses)),
            *(share(getattr(sums, cause), misses) for cause in by_cause),
            *(share(sum(counts.get(e, 0) for counts in on_bus), misses) for e in split.values()),
        ]

    columns = ["Data", "Accesses", "Misses", "Miss rate", *map(str.title, by_cause), *split]
    rows = [row(usage.named(member[0], explanation), [member]) for member in ranked]
    notable = sum(outcomes.misses >= LEAST_SHARE * misses > 0 for _, outcomes in ranked)
    shown = min(max(notable, FEW_ROWS), MOST_SYMBOLS)
    if len(rows) <= shown + 1:
        return [Table(columns, rows, caption)]
    return [
        Table(columns, [*rows[:shown], row(Cell("all others"), ranked[shown:])], caption),
        Details(f"All {len(rows):,}", [Table(columns, rows, rows_at_first=2 * MOST_SYMBOLS)]),
    ]


def _pairs(explanation: Explanation) -> list[Block]:
    conflicts = sum(pair.conflict_misses for pair in explanation.evictions)
    evictions = sum(pair.lines for pair in explanation.evictions)
    rows: list[list[Cell | str]] = [
        [
            usage.named(pair.evictor, explanation),
            usage.named(pair.victim, explanation),
            number(pair.lines),
            share(pair.conflict_misses, conflicts),
        ]
        for at, pair in enumerate(explanation.evictions[:MOST_PAIRS])
        if at < FEW_ROWS
        or pair.lines > LEAST_SHARE * evictions
        or pair.conflict_misses > LEAST_SHARE * conflicts
    ]
    columns = ["An access to", "evicts a line of", "Times", "Conflict misses caused"]
    caption = "Which variable evicts which"
    if len(rows) < len(explanation.evictions):
        caption += f": the main {len(rows)} of {len(explanation.evictions):,} pairs"
    return [Table(columns, rows, caption, (0, 1))] if rows else []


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
    if len(names) < len(seen):
        shown = f"Only the {len(names)} variables that miss most are drawn, of {len(seen):,}."
        shown += " Their accesses are sampled." if len(samples.time) < accesses else ""
    return [
        Chart("Addresses against time", "points", "data accesses so far", "", series, marks=marks),
        Note(f"{shown} Within each variable's band, addresses rise upwards and gaps are closed."),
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
