"""A program's hottest loop, as llvm-mca expects a processor to run it."""

from missrate.model.record import Record


class Step(Record):
    """One instruction of one iteration. `stages` has a letter a cycle, as llvm-mca prints them."""

    iteration: int
    instruction: str
    stages: str


class Pipeline(Record):
    cpu: str
    place: str
    share: float
    """Of all instructions executed."""
    instructions: int
    has_calls: bool
    cycles: float
    """For each iteration, once the pipeline is full."""
    pressure: dict[str, float]
    """The cycles that an iteration keeps each port or unit busy."""
    steps: list[Step]
