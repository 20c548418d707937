"""tlb.csv: a row for each variable or heap block that the TLB misses on, the worst first."""

from missrate.analyses.pages.result import pages_of
from missrate.host.csv_file import Field
from missrate.model.result import Measurement


def tables(measurement: Measurement) -> dict[str, list[dict[str, Field]]]:
    rows: list[dict[str, Field]] = [
        {"data": data.name, "accesses": data.accesses, "TLB_misses": data.misses}
        for data in pages_of(measurement).data
    ]
    return {"tlb": rows}
