"""One run's counts, in all and by function and line, whichever tool made them."""

from dataclasses import dataclass, field

from missrate.model.counts import Counts
from missrate.model.geometry import Geometry, Level
from missrate.model.result import FunctionCost, LineCost


@dataclass(frozen=True)
class Profile:
    counts: Counts
    functions: list[FunctionCost] = field(default_factory=list)
    lines: list[LineCost] = field(default_factory=list)
    caches: dict[Level, Geometry] = field(default_factory=dict)
    command: str = ""
    trimmed: bool = False
