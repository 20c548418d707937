"""The sections about a single measurement."""

from collections.abc import Mapping

from missrate.analysis import causes, findings, labels, predictors, rates
from missrate.model.counts import ALL_EVENTS, total
from missrate.model.result import Measurement
from missrate.model.units import plural
from missrate.report.document import (
    Block,
    Card,
    Cards,
    Code,
    Details,
    Section,
    Sentences,
    Table,
    number,
)
from missrate.report.sections import (
    advice,
    calls,
    contention,
    cores,
    costs,
    explain,
    hierarchy,
    modelled,
    native,
    usage,
)
from missrate.report.sections import predictors as compared


def sections(
    measurement: Measurement, sources: Mapping[str, str], charts: bool = True
) -> list[Section]:
    sentences = contention.if_none(measurement)
    sentences += causes.about_misses(measurement) + findings.about_one(measurement)
    sentences += native.native_summary(measurement)
    sentences += modelled.why_no_cycles(measurement)
    sentences += [measurement.missing] if measurement.missing else []
    output = [Code(measurement.output)] if measurement.output else []
    raw_title = "Raw counts" if labels.has_only_branches(measurement) else "Caches and raw counts"
    return [
        advice.section(measurement),
        contention.section(measurement, contention.MOST_LINES if charts else 1),
        Section("Rates", rate_cards(measurement), "simulated", in_terminal=True),
        Section("Rates of the processor", native.rate_cards(measurement), "measured", True),
        Section(
            "What the counts say", [Sentences(sentences)] if sentences else [], in_terminal=True
        ),
        *(compared.of_one(measurement) if predictors.is_chosen(measurement) else []),
        *calls.sections(measurement, charts),
        *cores.sections(measurement, charts),
        hierarchy.levels_section(measurement),
        modelled.timing_section(measurement, charts),
        modelled.pipeline_section(measurement, "Pipeline", charts),
        *explain.sections(measurement, charts),
        usage.section(measurement),
        Section("Reads against writes", _reads_and_writes(measurement), "simulated"),
        native.native_section(measurement),
        costs.functions_section(measurement),
        costs.source_section(measurement, sources),
        Section("The program's output", output),
        Section(raw_title, _raw(measurement), "simulated"),
    ]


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
    if measurement.machine and not measurement.machine.has_LL:
        columns, rows = columns[:-1], [row[:-1] for row in rows]
    return [Table(columns, rows)] if rows else []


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
        table = Table(["Event", "Meaning", "Count"], rows, text_columns=(0, 1))
        blocks.append(Details(f"All {len(rows)} counts", [table]))
    return blocks
