"""The costliest branches of a run, and why they were mispredicted."""

from typing import Literal

from missrate.model.record import Record

Cause = Literal[
    "warm-up",
    "aliasing",
    "long-pattern",
    "data",
    "repeated-data",
    "no-history",
    "static",
    "correlation",
    "bias",
    "learnable",
    "mixed",
    "too-few",
]

# The trials that are not a predictor's name.
SECOND_RUN, UNSHARED, LONE_COUNTER = "second run", "unshared", "lone counter"
OWN_HISTORY = "own 16 outcomes"


class Score(Record):
    """One branch's mispredicts in the sample."""

    all: int
    late: int
    """In the later half of its executions."""
    early: int
    """In its first period, if it has one."""


class Period(Record):
    length: int
    checked: int
    """Executions that were compared with the one a period before."""
    mispredicts: int
    """Among those."""
    breaks: int
    """Those that differed."""


class Streaks(Record):
    """A streak is a branch going one way until it goes the other. These are of the whole run."""

    ended: int
    alike: int
    """As long as the last one in the same direction."""
    steady: int
    """Longer or shorter than that by as much as it had been."""
    taken: int
    not_taken: int
    """The latest lengths that came twice running."""


class Branch(Record):
    address: int
    kind: Literal["conditional", "indirect"]
    file: str
    function: str
    line: int
    code: str = ""
    """That line's text."""
    executions: int
    mispredicts: int
    taken: int | None
    """Absent for an indirect one."""
    streaks: Streaks
    core: int
    """Where it cost most. The streaks and all that follows are of that core."""
    sampled: int
    """Its executions in the sample. All that follows is of those."""
    different_outcomes: int
    strip: str
    """Consecutive outcomes: T and N, or a letter for each target. Capitals were mispredicted."""
    period: Period | None
    score: Score
    trials: dict[str, Score]
    cause: Cause = "too-few"
    parts: dict[Cause, int] = {}
    """The score, shared out among the causes."""


class Branches(Record):
    costliest: list[Branch]
    different: int
    """How many branches were executed."""
    forgot_some: bool
    """There were too many to follow, so `different` and the branches' counts may be too low."""
    has_key: bool = False
    """Whether the target is a kernel with a secret, which `profile leaks` can follow."""
    seen: int
    sampled: int
    """Executions of any branch, counted or not: in the run, and in the sample."""
