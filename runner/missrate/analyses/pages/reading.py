"""Turns the simulator's `pages` into the misses of each data, and of the trials."""

from collections import Counter
from typing import NamedTuple

from missrate.analyses.pages.result import DataPages
from missrate.model.record import Record
from missrate.tools.tracer.findings import Findings, Row


class Moved(NamedTuple):
    """A variable or a heap block that the trials put on huge pages."""

    region: int
    size: int
    misses: int
    """Where it really is."""
    is_one_of_many: bool
    """Whether its line went on to allocate more blocks than the trials follow."""


class Counted(Record):
    by_region: list[Row]
    """The accesses, the misses, and then the misses in each trial."""
    moved: list[Moved]


def misses_by_data(counted: Counted, findings: Findings) -> list[DataPages]:
    accesses, misses = Counter[str](), Counter[str]()
    for name, row in zip(findings.region_names(), counted.by_region, strict=False):
        accesses[name] += row[0]
        misses[name] += row[1]
    return [
        DataPages(name=name, accesses=accesses[name], misses=count)
        for name, count in misses.most_common()
        if count
    ]


def trial_misses(counted: Counted, left_alone: set[int]) -> list[int]:
    """For each trial. The regions that are left alone keep the misses that they really had."""
    rows = [
        [misses] * len(tried) if region in left_alone else tried
        for region, (_, misses, *tried) in enumerate(counted.by_region)
    ]
    return [sum(column) for column in zip(*rows, strict=True)]
