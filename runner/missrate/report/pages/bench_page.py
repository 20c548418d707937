"""The page of `profile bench`."""

from collections.abc import Sequence
from itertools import combinations
from statistics import median

from missrate.analysis import labels, speeds, words
from missrate.analysis.grouping import grouped
from missrate.analysis.speeds import significant, some, timing_of
from missrate.analysis.statistics import LEAST_NOISE, WIDEST_INTERVAL, WIDEST_QUARTILES
from missrate.model.result import Measurement, Result
from missrate.report.document import Block, Card, Cards, Note, Page, Section, Table
from missrate.report.sections import answer, native, trends
from missrate.report.sections.method import method_section


def bench_page(result: Result) -> Page:
    timed = result.measurements
    missing = " ".join(native.why_missing(timed[0]))
    by_unit = grouped((timing_of(run).unit, run) for run in timed)
    tables = [_table(unit, same, labels.varying(timed)) for unit, same in by_unit.items()]
    sections = [
        answer.section([_cards(timed)], speeds.about_ladders(timed), cautions(timed), "measured"),
        Section("Speed", tables, "measured", in_terminal=True),
        Section("Charts", _charts(timed, by_unit), "measured"),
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
        if among := [run for run in longest if timing_of(run).is_peer == is_peer]:
            best = min(among, key=speeds.ticks)
            mark = " *" if speeds.speed(timing_of(best)).unstable else ""
            detail = f"ticks per {timing_of(best).unit}: {labels.label(best, names)}{mark}"
            value = significant(speeds.ticks(best))
            cards.append(Card(title if len(longest) > 1 else "Time", value, detail))
    return Cards(cards)


def cautions(timed: Sequence[Measurement]) -> list[str]:
    gigahertz = timing_of(timed[0]).ticks_per_second / 1e9
    sentences = [
        f"Time is counted in ticks of a fixed {gigahertz:.2f} GHz clock. They are not core cycles: "
        "the core may run faster or slower."
    ]
    if unstable := sum(speeds.speed(timing_of(run)).unstable for run in timed):
        sentences.append(
            f"{unstable} of the {len(timed)} times varied a lot between samples, and are marked *. "
            "Close other programs, or raise --samples."
        )
    return sentences


def _table(unit: str, timed: Sequence[Measurement], names: Sequence[str]) -> Table:
    rows = []
    for group in speeds.same_work(timed):
        for run in group:
            speed = speeds.speed(timing_of(run))
            cycles, instructions = _counted(run, "cycles"), _counted(run, "instructions")
            row = [
                labels.label(run, names) + (" *" if speed.unstable else ""),
                significant(speed.ticks),
                f"{significant(speed.low)} to {significant(speed.high)}",
                significant(speed.per_second / (1e6 if unit == "byte" else 1)),
                _speed_up(run, group[0]),
                significant(cycles / timing_of(run).units) if cycles else "-",
                f"{instructions / cycles:.2f}" if cycles and instructions else "-",
            ]
            rows.append(row)
    rate = "MB/s" if unit == "byte" else f"{unit}s/s"
    columns = ["", f"Cycles/{unit}", "95% interval", rate, "Speed-up", f"Core cycles/{unit}", "IPC"]
    return answer.without_empty_columns(Table(columns, rows))


def _speed_up(measurement: Measurement, first: Measurement) -> str:
    if measurement is not first and speeds.within_noise(measurement, first):
        return speeds.WITHIN_NOISE
    ticks = speeds.ticks(measurement)
    return significant(speeds.ticks(first) / ticks) if ticks else "-"


def _counted(measurement: Measurement, event: str) -> float | None:
    counter = measurement.perf.get(event)
    return median(counter.samples) if counter and counter.samples else None


def _charts(timed: Sequence[Measurement], by_unit: dict[str, list[Measurement]]) -> list[Block]:
    charts: list[Block] = []
    for unit, same in by_unit.items():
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
    counts = sorted({len(timing_of(run).ticks) for run in timed})
    how_many = f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts[0]
    return Note(
        "One process, warmed up and pinned to a core unless it starts threads, runs the "
        "implementations in turn. A sample "
        "is as many calls as fill about 0.2 ms, between two serialized readings of the counter; "
        f"the {timing_of(timed[0]).overhead_ticks:g} ticks of an empty sample are subtracted. Each "
        f"figure is the median of {how_many} samples. "
        f"Unstable means an interval wider than {WIDEST_INTERVAL:.0%} of the median, or quartiles "
        f"more than {WIDEST_QUARTILES:.0%} apart. A speed-up is over the first implementation "
        "listed for the same work. Two times are within the noise of each other if their 95% "
        f"intervals, widened to at least ±{LEAST_NOISE:.0%}, overlap. No system setting is changed."
    )
