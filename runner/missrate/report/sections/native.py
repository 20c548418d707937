"""perf's counters, beside the simulated counts that come closest to them."""

from collections.abc import Iterator
from dataclasses import dataclass
from statistics import median

from missrate.analysis import words
from missrate.analysis.grouping import grouped
from missrate.analysis.rates import format_percent
from missrate.analysis.statistics import spread_percent
from missrate.model import counts as events
from missrate.model.counts import total
from missrate.model.result import Counter, Measurement, Result
from missrate.report.document import Block, Card, Cards, Note, Section, Table, number
from missrate.report.sections import answer


@dataclass(frozen=True)
class Meaning:
    text: str
    simulated: tuple[str, ...] = ()
    """The simulated counts whose sum means the same, if any do."""


# perf's names mislead. These follow the events that Linux gives them, in arch/x86/events.
TITLE = "Measured on this computer"
_MEANINGS = {
    "instructions": Meaning("instructions", events.INSTRUCTIONS),
    "branches": Meaning("branches, with calls, returns and jumps", events.BRANCHES),
    "branch-misses": Meaning("mispredicts", events.MISPREDICTS),
    "L1-dcache-loads": Meaning("loads on Intel; loads and stores on AMD"),
    "L1-dcache-load-misses": Meaning(
        "lines brought into L1, by loads, stores and prefetches", events.D1_MISSES
    ),
    "LLC-loads": Meaning("loads that miss L2 too"),
    "LLC-load-misses": Meaning("loads that miss the last level", ("DLmr",)),
    "cache-references": Meaning("requests to the last level on Intel; to L2 on AMD"),
    "cache-misses": Meaning("misses of the last level on Intel; of L2 on AMD"),
}
_L1_LOADS = {
    "Intel": Meaning("loads", ("Dr",)),
    "AMD": Meaning("loads and stores", events.DATA_ACCESSES),
}
_FILLS_PER = {"Intel": "load", "AMD": "access", "": "load (Intel) or access (AMD)"}
# By the event on top: the title, the event below, and whether the first is a part of the second.
_RATES = {
    "L1-dcache-load-misses": ("L1 fills per {}", "L1-dcache-loads", False),
    "LLC-load-misses": ("LL load miss rate", "LLC-loads", True),
    "cache-misses": ("Outer cache miss rate", "cache-references", True),
    "branch-misses": ("Mispredict rate", "branches", True),
    "instructions": ("Instructions a cycle", "cycles", False),
}
MOST_CARDS = 8


def median_text(counter: Counter) -> str:
    if not counter.samples:
        return "-"
    text = f"{number(median(counter.samples), 2 if counter.unit else 0)} {counter.unit}".strip()
    remarks = [f"on {counter.core}"] if counter.core else []
    if counter.is_estimate:
        remarks.append(f"estimate, counted {counter.percent_running:g}% of the time")
    return f"{text} ({'; '.join(remarks)})" if remarks else text


def spread_text(counter: Counter) -> str:
    spread = spread_percent(counter.samples) if counter.samples else None
    return "" if spread is None else f"±{spread:.1f}%"


def count_text(counter: Counter) -> str:
    return f"{median_text(counter)} {spread_text(counter)}"


def each_once(measurement: Measurement) -> dict[str, Counter]:
    """A counter that has several names, under the plainest, in perf's order."""
    plainest = {got.copy_of: event for event, got in measurement.perf.items() if got.copy_of}
    originals = [event for event, got in measurement.perf.items() if not got.copy_of]
    names = [plainest.get(event, event) for event in originals]
    return {name: measurement.perf[name] for name in names}


def _kind_of_core(measurement: Measurement) -> str:
    return next((counter.core for counter in measurement.perf.values() if counter.core), "")


def _main_counters(measurement: Measurement) -> dict[str, Counter]:
    """Without the kinds of core that ran less, whose counts are scaled up the most."""
    counters = each_once(measurement)
    if not _kind_of_core(measurement):
        return counters
    return {event: counter for event, counter in counters.items() if "/" not in event}


def _vendor(event: str, counter: Counter) -> str:
    is_hybrid = (counter.core or event).startswith(("cpu_core", "cpu_atom"))
    return "Intel" if is_hybrid else counter.vendor


def _meaning(event: str, counter: Counter) -> Meaning:
    name = event.rpartition("/")[2]
    if name == "L1-dcache-loads" and (known := _L1_LOADS.get(_vendor(event, counter))):
        return known
    return _MEANINGS.get(name, Meaning(""))


def why_missing(measurement: Measurement) -> list[str]:
    counters = each_once(measurement).items()
    by_reason = grouped((counter.missing, event) for event, counter in counters if counter.missing)
    return [
        f"There is no count of {words.listed(names)}. {why}" for why, names in by_reason.items()
    ]


def rate_cards(measurement: Measurement) -> list[Block]:
    cards = []
    for event, top in _main_counters(measurement).items():
        place, slash, name = event.rpartition("/")
        title, other, is_share = _RATES.get(name, ("", "", False))
        below = measurement.perf.get(f"{place}{slash}{other}")
        if not (top.samples and below and below.samples and (whole := median(below.samples))):
            continue
        part = median(top.samples)
        title = title.format(_FILLS_PER.get(_vendor(event, top), _FILLS_PER[""]))
        if where := place or top.core:
            title += f" ({where})"
        detail = f"{part:,.0f} {name} {'in' if is_share else 'for'} {whole:,.0f} {other}"
        if name == "L1-dcache-load-misses":
            detail += "; stores and prefetches fill lines too"
        if top.is_estimate or below.is_estimate:
            detail += "; an estimate"
        ratio = f"{part / whole:.2f}" if other == "cycles" else f"{part / whole:#.3g}"
        cards.append(Card(title, format_percent(100 * part / whole) if is_share else ratio, detail))
    if not cards:
        return []
    return [Cards(cards[:MOST_CARDS]), *answer.left_out(MOST_CARDS, len(cards), "rates")]


def native_section(measurement: Measurement) -> Section:
    """Only the events that were counted. A clock alone has nothing to stand beside."""
    counters = {event: got for event, got in each_once(measurement).items() if got.samples}
    if not counters or (measurement.counts and all(got.unit for got in counters.values())):
        return Section("", [])
    # perf counts the whole program, so counts of a part of it do not stand beside perf's.
    whole = {} if measurement.is_focused else measurement.counts
    rows = []
    for event, got in counters.items():
        meaning = _meaning(event, got)
        simulated = total(whole, meaning.simulated) if meaning.simulated else None
        rows.append([event, number(simulated), median_text(got), spread_text(got), meaning.text])
    headings = ["perf event", "Simulated", "Measured (median)", "Spread", "perf counts"]
    if not measurement.counts:
        headings = ["perf event", "Simulated", "Count", "Spread", "Counts"]
    table = answer.without_empty_columns(Table(headings, rows, text_columns=(0, 4)))
    if not measurement.counts:
        return Section("Counters", [table], "measured", in_terminal=True)
    runs = max(len(counter.samples) for counter in counters.values())
    note = Note(
        f"Measured by perf stat in {runs} native runs of the whole program; the spread is half "
        "their range. The columns need not agree: the processor has its own caches, prefetches and "
        "predicts better, and perf counts calls, returns and jumps as branches too."
    )
    return Section("Simulated beside measured", [table, note])


def summary_section(measurement: Measurement) -> Section:
    """In one line, what perf counted and why it counted no more."""
    counters = _main_counters(measurement)
    had = [f"{event} {count_text(got)}".strip() for event, got in counters.items() if got.samples]
    said = [f"{'; '.join(had)}."] if had else []
    line = " ".join(said + why_missing(measurement)) if measurement.counts else ""
    return Section(TITLE, [], in_terminal=True, instead=line)


def how_often(result: Result) -> str:
    """Like "The program ran 5 times: 1 simulated, 4 native." Empty if none was started."""
    native, starts = result.starts.get("perf", 0), sum(result.starts.values())
    if not starts:
        return ""
    times = "once" if starts == 1 else f"{starts:,} times"
    times += " in all" if len(result.measurements) > 1 else ""
    kinds = f": {starts - native:,} simulated, {native:,} native" if native else ""
    return f"The program ran {times}{kinds}."


def about_kinds_of_core(measurement: Measurement) -> Iterator[str]:
    if core := _kind_of_core(measurement):
        yield (
            f"Counts without a kind of core in their names are those of {core}, which ran most. "
            "perf scales each kind's counts up to the whole run, so they must not be added."
        )
