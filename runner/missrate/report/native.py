"""perf's counters, beside the simulated counts that come closest to them."""

from statistics import median

from missrate.analysis.rates import format_percent
from missrate.analysis.statistics import spread_percent
from missrate.model import counts as events
from missrate.model.counts import total
from missrate.model.result import Counter, Measurement
from missrate.report.document import Block, Card, Cards, Note, Section, Sentences, Table, number

_SIMULATED = {
    "instructions": events.INSTRUCTIONS,
    "branches": events.BRANCHES,
    "branch-misses": events.MISPREDICTS,
    "L1-dcache-loads": ("Dr",),
    "L1-dcache-load-misses": ("D1mr",),
    "LLC-loads": ("D1mr",),
    "LLC-load-misses": ("DLmr",),
}


_RATES = {
    "L1-dcache-load-misses": ("L1 load miss rate", "L1-dcache-loads"),
    "LLC-load-misses": ("LL load miss rate", "LLC-loads"),
    "cache-misses": ("Cache miss rate", "cache-references"),
    "branch-misses": ("Mispredict rate", "branches"),
    "instructions": ("Instructions a cycle", "cycles"),
}
MOST_CARDS = 8


def median_text(counter: Counter) -> str:
    if not counter.samples:
        return "-"
    text = number(median(counter.samples), 2 if counter.unit else 0)
    estimate = f" (estimate, counted {counter.percent_running:g}% of the time)"
    return f"{text} {counter.unit}".strip() + (estimate if counter.percent_running < 100 else "")


def spread_text(counter: Counter) -> str:
    spread = spread_percent(counter.samples) if counter.samples else None
    return "" if spread is None else f"±{spread:.1f}%"


def why_missing(measurement: Measurement) -> list[str]:
    by_reason: dict[str, list[str]] = {}
    for event, counter in measurement.perf.items():
        if counter.missing:
            by_reason.setdefault(counter.missing, []).append(event)
    return [
        f"Not measured natively: {', '.join(names[:3])}"
        + (f" and {len(names) - 3} more" if len(names) > 3 else "")
        + f". {reason}"
        for reason, names in by_reason.items()
    ]


def rate_cards(measurement: Measurement) -> list[Block]:
    """Each kind of core has its own, since their counts must not be added."""
    medians = {event: median(got.samples) for event, got in measurement.perf.items() if got.samples}
    cards = []
    for event, part in medians.items():
        core, _, name = event.rpartition("/")
        title, other = _RATES.get(name, ("", ""))
        if title and (whole := medians.get(f"{core}/{other}".lstrip("/"))):
            value = (
                f"{part / whole:.2f}" if other == "cycles" else format_percent(100 * part / whole)
            )
            detail = f"{part:,.0f} {name} in {whole:,.0f} {other}"
            cards.append(Card(f"{title} ({core})" if core else title, value, detail))
    return [Cards(cards[:MOST_CARDS])] if cards else []


def native_section(measurement: Measurement) -> Section:
    if not measurement.perf:
        return Section("", [])
    # perf counts the whole program, so counts of a part of it do not stand beside perf's.
    whole = {} if measurement.function or measurement.only else measurement.counts
    rows = [
        [
            event,
            number(total(whole, _SIMULATED.get(event.split("/")[-1], ["none"]))),
            median_text(counter),
            spread_text(counter),
        ]
        for event, counter in measurement.perf.items()
    ]
    if not measurement.counts:
        table = Table(["perf event", "Count", "Spread"], [[row[0], *row[2:]] for row in rows])
        return Section("Counters", [table], "measured", in_terminal=True)
    runs = max(len(counter.samples) for counter in measurement.perf.values())
    blocks: list[Block] = [
        Table(["perf event", "Simulated", "Measured (median)", "Spread"], rows),
        Sentences(why_missing(measurement)),
    ]
    if runs:
        blocks.append(
            Note(
                f"Measured by perf stat in {runs} native runs of the whole program; the spread is "
                "half their range. The columns need not agree: the processor has its own caches, "
                "prefetches and predicts better, and perf counts calls, returns and jumps as "
                "branches too."
            )
        )
    return Section("Simulated beside measured", blocks)


def native_summary(measurement: Measurement) -> list[str]:
    """The same in a line or two, for the terminal."""
    had = [
        f"{event} {median_text(counter)} {spread_text(counter)}".strip()
        for event, counter in measurement.perf.items()
        if counter.samples
    ]
    shown = [f"Measured natively: {'; '.join(had)}."] if had and measurement.counts else []
    return shown + why_missing(measurement)
