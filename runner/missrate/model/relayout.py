"""A change of layout, as the addresses that it moves."""

from dataclasses import dataclass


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
