"""What `Measurement.analyses["pages"]` holds."""

from missrate.model.record import Record
from missrate.model.result import Measurement


class DataPages(Record):
    name: str
    accesses: int
    misses: int
    """In the TLB."""


class HugePageTrial(Record):
    """The TLB's misses, of all that was counted, with some data on huge pages."""

    data: list[str]
    fewest: int
    most: int
    """They differ by where the huge pages lie."""
    why_not_advised: str = ""


class Pages(Record):
    data: list[DataPages]
    """The worst first."""
    trial: HugePageTrial | None = None


def pages_of(measurement: Measurement) -> Pages:
    return Pages.model_validate(measurement.analyses.get("pages", {"data": []}))
