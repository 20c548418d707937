"""The page of `profile bench`."""

from collections.abc import Sequence
from itertools import combinations
from statistics import median

from missrate.analysis import labels, speeds, words
from missrate.analysis.speeds import significant, some
from missrate.analysis.statistics import LEAST_NOISE, WIDEST_INTERVAL, WIDEST_QUARTILES
from missrate.model.result import Measurement, Result, Timing
from missrate.report.document import Block, Card, Cards, Note, Page, Section, Table
from missrate.report.sections import answer, native, trends
from missrate.report.sections.method import method_section


def bench_page(result: Result) -> Page:
    timed = result.measurements
    missing = " ".join(native.why_missing(timed[0]))
    tables = [_table(unit, same, labels.varying(timed)) for unit, same in _by_unit(timed).items()]
    sections = [
        answer.section([_cards(timed)], speeds.about_ladders(timed), cautions(timed), "measured"),
        Section("Speed", tables, "measured", in_terminal=True),
        Section("Charts", speed_charts(timed), "measured"),
        Section("The processor's counters", [], in_terminal=True, instead=missing),
        Section("How it was timed", [how_timed(timed)], folded=True),
        method_section(result),
    ]
    return Page(result.title, words.in_common(timed), sections, result.notes)


def _cards(timed: Sequence[Measurement]) -> Cards:
    """Our fastest implementation and the fastest library, on the longest job."""
    cards, names = [], labels.varying(timed)
    longest = max(speeds.same_work(timed), key=lambda group: speeds.length(group[0]))
    for is_peer, title in ((False, "Fastest of ours"), (True, "Fastest library")):
        if among := [run for run in longest if _timing(run).is_peer == is_peer]:
            best = min(among, key=speeds.ticks)
            mark = " *" if speeds.speed(_timing(best)).unstable else ""
            detail = f"ticks per {_timing(best).unit}: {labels.label(best, names)}{mark}"
            value = significant(speeds.ticks(best))
            cards.append(Card(title if len(longest) > 1 else "Time", value, detail))
    return Cards(cards)


def _timing(measurement: Measurement) -> Timing:
    assert measurement.timing
    return measurement.timing


def _by_unit(timed: Sequence[Measurement]) -> dict[str, list[Measurement]]:
    found: dict[str, list[Measurement]] = {}
    for run in timed:
        found.setdefault(_timing(run).unit, []).append(run)
    return found


def cautions(timed: Sequence[Measurement]) -> list[str]:
    gigahertz = _timing(timed[0]).ticks_per_second / 1e9
    sentences = [
        f"Time is counted in ticks of a fixed {gigahertz:.2f} GHz clock. They are not core cycles: "
        "the core may run faster or slower."
    ]
    if unstable := sum(speeds.speed(_timing(run)).unstable for run in timed):
        sentences.append(
            f"{unstable} of the {len(timed)} times varied a lot between samples, and are marked *. "
            "Close other programs, or raise --samples."
        )
    return sentences


def _table(unit: str, timed: Sequence[Measurement], names: Sequence[str]) -> Table:
    has_cycles = any(_counted(run, "cycles") for run in timed)
    rows = []
    for group in speeds.same_work(timed):
        for run in group:
            speed = speeds.speed(_timing(run))
            cycles, instructions = _counted(run, "cycles"), _counted(run, "instructions")
            row = [
                labels.label(run, names) + (" *" if speed.unstable else ""),
                significant(speed.ticks),
                f"{significant(speed.low)} to {significant(speed.high)}",
                significant(speed.per_second / (1e6 if unit == "byte" else 1)),
                _speed_up(run, group[0]),
            ]
            if has_cycles:
                row.append(significant(cycles / _timing(run).units) if cycles else "-")
                row.append(f"{instructions / cycles:.2f}" if cycles and instructions else "-")
            rows.append(row)
    rate = "MB/s" if unit == "byte" else f"{unit}s/s"
    columns = ["", f"Cycles/{unit}", "95% interval", rate, "Speed-up"]
    if has_cycles:
        columns += [f"Core cycles/{unit}", "IPC"]
    return answer.without_empty_columns(Table(columns, rows))


def _speed_up(measurement: Measurement, first: Measurement) -> str:
    if measurement is not first and speeds.within_noise(measurement, first):
        return speeds.WITHIN_NOISE
    ticks = speeds.ticks(measurement)
    return significant(speeds.ticks(first) / ticks) if ticks else "-"


def _counted(measurement: Measurement, event: str) -> float | None:
    counter = measurement.perf.get(event)
    return median(counter.samples) if counter and counter.samples else None


def speed_charts(timed: Sequence[Measurement]) -> list[Block]:
    charts: list[Block] = []
    for unit, same in _by_unit(timed).items():
        title, values = f"Cycles per {unit}", [speeds.ticks(run) for run in same]
        charts += trends.chart(title, f"ticks per {unit}", same, values)
    names = labels.varying(timed)
    ties = [
        f"{labels.label(one, names)} and {other.impl}"
        for group in speeds.same_work(timed)
        for one, other in combinations(group, 2)
        if speeds.within_noise(one, other)
    ]
    if charts and ties:
        charts.append(Note(f"These differ only {speeds.WITHIN_NOISE}: {some(ties)}."))
    return charts


def how_timed(timed: Sequence[Measurement]) -> Note:
    counts = sorted({len(_timing(run).ticks) for run in timed})
    how_many = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts[0]
    return Note(
        "One process, warmed up and pinned to a core unless it starts threads, runs the "
        "implementations in turn. A sample "
        "is as many calls as fill about 0.2 ms, between two serialized readings of the counter; "
        f"the {_timing(timed[0]).overhead_ticks:g} ticks of an empty sample are subtracted. Each "
        f"figure is the median of {how_many} samples. "
        f"Unstable means an interval wider than {WIDEST_INTERVAL:.0%} of the median, or quartiles "
        f"more than {WIDEST_QUARTILES:.0%} apart. A speed-up is over the first implementation "
        "listed for the same work. Two times are within the noise of each other if their 95% "
        f"intervals, widened to at least ±{LEAST_NOISE:.0%}, overlap. No system setting is changed."
    )
