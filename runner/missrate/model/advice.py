"""What to change in a program, and the changes of layout that are tried first."""

from typing import Literal

from missrate.model.record import Record
from missrate.model.relayout import Relayout as Relayout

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


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple
