"""The sections about a single measurement."""

from collections.abc import Mapping
from itertools import chain

from missrate import analyses
from missrate.analysis import findings, labels, predictors, rates
from missrate.model.counts import ALL_EVENTS, total
from missrate.model.result import Measurement
from missrate.model.units import plural
from missrate.report.document import Block, Card, Cards, Code, Section, Table, number
from missrate.report.sections import answer, costs, hierarchy, modelled, native


def sections(
    measurement: Measurement, sources: Mapping[str, str], charts: bool = True
) -> list[Section]:
    limits = [*findings.limits(measurement), *modelled.why_no_cycles(measurement)]
    limits += [*native.about_kinds_of_core(measurement), measurement.missing]
    found, measured = findings.about_one(measurement), native.rate_cards(measurement)
    short = answer.section(rate_cards(measurement), found, limits, "simulated")
    if not measurement.counts:
        limits += native.why_missing(measurement)
        short, measured = answer.section(measured, [], limits, "measured"), []
    levels = hierarchy.levels_section(measurement)
    output = [Code(measurement.output)] if measurement.output else []
    raw_title = "Raw counts" if labels.has_only_branches(measurement) else "Caches and raw counts"
    leading = _of_analyses("leading_sections", measurement, charts)
    shown = _of_analyses("sections", measurement, charts)
    return [
        short,
        *chain(*leading.values()),
        Section("Rates of the processor", measured, "measured", in_terminal=True),
        *_predictor(measurement),
        *shown.pop("calls", []),
        *shown.pop("cores", []),
        *([] if levels.folded else [levels]),
        modelled.timing_section(measurement, charts),
        modelled.pipeline_section(measurement, "Pipeline", charts),
        *chain(*shown.values()),
        costs.functions_section(measurement),
        costs.source_section(measurement, sources),
        native.summary_section(measurement),
        native.native_section(measurement),
        Section("The program's output", output, folded=True),
        *([levels] if levels.folded else []),
        Section("Reads against writes", _reads_and_writes(measurement), "simulated", folded=True),
        Section(raw_title, _raw(measurement), "simulated", folded=True),
    ]


def _of_analyses(function: str, measurement: Measurement, charts: bool) -> dict[str, list[Section]]:
    """A section.py has `sections`, and `leading_sections` for what belongs under the answer."""
    makers = analyses.offering("section", function, [measurement])
    return {name: make(measurement, charts) for name, make in makers.items()}


def _predictor(measurement: Measurement) -> list[Section]:
    if not predictors.is_chosen(measurement):
        return []
    from missrate.report.sections.predictors import of_one

    return of_one(measurement)


def rate_cards(measurement: Measurement) -> list[Block]:
    cards = []
    for kind in rates.headline(measurement):
        if rate := kind.of(measurement.counts):
            detail = f"{plural(rate.part, *kind.part_noun)} in {rate.whole:,} {kind.whole_noun}"
            cards.append(Card(kind.name, str(rate), detail))
    if not cards and "Ir" in measurement.counts:
        cards.append(Card("Instructions", number(measurement.counts["Ir"]), "executed"))
    return [Cards(cards)] if cards else []


def _reads_and_writes(measurement: Measurement) -> list[Block]:
    rows = []
    for name, kind, last_level in (
        ("Reads", rates.READS, ["DLmr"]),
        ("Writes", rates.WRITES, ["DLmw"]),
        ("Both", rates.D1, ["DLmr", "DLmw"]),
    ):
        if rate := kind.of(measurement.counts):
            to_memory = number(total(measurement.counts, last_level))
            rows.append([name, number(rate.whole), number(rate.part), str(rate), to_memory])
    columns = ["", "Accesses", "D1 misses", "Miss rate", "LL misses"]
    return [answer.without_empty_columns(Table(columns, rows))] if rows else []


def _raw(measurement: Measurement) -> list[Block]:
    blocks: list[Block] = []
    machine = measurement.machine
    if machine and machine.has_caches and not labels.has_only_branches(measurement):
        shapes = [[level.name, level.shape.in_words()] for level in machine.levels]
        shapes += [["TLB", machine.TLB.in_words()]] if machine.TLB else []
        caption = ""
        if machine.cores > 1:
            caption = "Each core has its own" + (", but all share LL" if machine.has_LL else "")
        blocks.append(Table(["", ""], shapes, caption, text_columns=(0, 1)))
    rows = [
        [event, ALL_EVENTS.get(event, ""), number(count)]
        for event, count in measurement.counts.items()
    ]
    if rows:
        blocks.append(Table(["Event", "Meaning", "Count"], rows, text_columns=(0, 1)))
    return blocks
