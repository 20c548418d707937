"""The section of `--explain` on the TLB."""

from missrate.analyses.pages.findings import about_trial
from missrate.analyses.pages.result import pages_of
from missrate.analysis import findings
from missrate.analysis.rates import Rate
from missrate.model.result import Measurement
from missrate.report.document import Block, Cell, Note, Section, Sentences, Table, number, share
from missrate.report.sections.answer import left_out

MOST_DATA = 6
_COLUMNS = ("Data", "Accesses", "TLB misses", "TLB miss rate")
_METHOD = (
    "The trial ran other TLBs beside this one, with that data aligned to 2 MiB and on huge pages, "
    "in three different places. A huge page takes one entry of the TLB. The caches were not tried: "
    "aligning data may change their misses."
)


def sections(measurement: Measurement, charts: bool) -> list[Section]:
    pages, misses = pages_of(measurement), measurement.counts["TLB_misses"]
    rows: list[list[Cell | str]] = [
        [
            data.name,
            number(data.accesses),
            share(data.misses, misses),
            str(Rate(data.misses, data.accesses)),
        ]
        for data in pages.data[:MOST_DATA]
    ]
    blocks: list[Block] = [
        Table(_COLUMNS, rows),
        *left_out(MOST_DATA, len(pages.data), "variables and blocks", "tlb.csv has them all."),
    ]
    if pages.trial:
        blocks += [Sentences([about_trial(pages.trial, misses)]), Note(_METHOD)]
    is_shown = findings.tlb_misses_often(measurement)
    section = Section("Where the TLB misses", blocks, "simulated", is_shown, folded=not is_shown)
    return [section] if rows else []
