"""What to change in a program, and the changes of layout that are tried first."""

from dataclasses import dataclass
from typing import Literal

from missrate.model.record import Record

MOST_PIECES = 3

Kind = Literal[
    "pad-rows",
    "shift",
    "pad-sharing",
    "align",
    "split-struct",
    "interchange",
    "tile",
    "huge-pages",
    "pointer-chase",
    "unpredictable-branch",
]


class Advice(Record):
    kind: Kind
    data: str = ""
    file: str = ""
    line: int = 0
    bytes: int | None = None
    change: str
    evidence: str
    misses_now: int
    """Of all that was counted: in the TLB for huge pages, and otherwise in D1."""
    misses_predicted: int | None = None
    """Absent unless the change was simulated."""


@dataclass(frozen=True)
class Relayout:
    """A move, as c/simulate/sweep/layout.h describes it. An empty one changes nothing."""

    low: int = 0
    high: int = 0
    row: int = 0
    new_row: int = 0
    shift: int = 0
    limit: int = 0
    growth: int = 0
    hot: str = ""
    cold: str = ""
    lift: int = 0
    repeats: int = 0
    lift_step: int = 0
    later: tuple["Relayout", ...] = ()
    """The same change's moves at higher addresses."""


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple
