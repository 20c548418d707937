"""The JSON that the simulator prints. Each file of c/simulate/analyses describes its part."""

from pydantic import ConfigDict

from missrate.model.record import Record

Row = list[int]


class Costs(Record):
    counters: list[str]
    names: list[str]
    places: list[tuple[int, int, int]]
    """A file and a function, as indexes of `names`, and a line."""
    counts: list[Row]
    """For each place, a count for each counter."""


class Storage(Record):
    bits: Row


class Document(Record):
    """It also holds a list under the word of each analysis, which `Findings.answers` reads."""

    model_config = ConfigDict(extra="allow")

    instructions: int
    upkeep_events: int
    longest_access: int
    later_regions: list[str]
    points: list[dict[str, int]] = []
    costs: list[Costs] = []
    storage: list[Storage] = []


class Misfit(Record):
    """The first line that is not of a format, and how many were before it."""

    fitting: int
    line: int
    text: str


class Detection(Record):
    first: str
    """The start of the first line that is no remark."""
    misfits: dict[str, Misfit]
    lines: int
    cores: int
