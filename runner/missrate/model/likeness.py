"""Which submissions are much alike. It is for the instructor alone."""

from missrate.model.record import Record

# So many pairs are shown side by side.
MOST_SHOWN = 60


class Side(Record):
    """One submission of a pair."""

    student: str
    place: int | None
    """In the class, since names may repeat. None is the reference."""
    percent: int
    """How much of its code, beyond the starter's, the other has too."""
    lines: dict[int, int] = {}
    """For each line that matches, the other's line. They count from 0 through all its files."""


class Pair(Record):
    left: Side
    right: Side
    shared: int
    """The number of traits that both have. A statement has about three."""
    is_short: bool = False
    """Whether that is so few that it may be chance."""
    is_identical: bool = False
    """Whether the two compile to the same machine code."""


class Shown(Record):
    place: int | None
    files: dict[str, str]


class Likeness(Record):
    compared: int = 0
    usual: int = 0
    """How many are alike but not flagged, since they are short and many wrote the same."""
    as_starter: int = 0
    """How many compile to the starter's machine code. They are not paired for that."""
    pairs: list[Pair] = []
    """Each flagged submission with the one most like it. Only the first few have `lines`."""
    sources: list[Shown] = []
    """Of those first few."""
