"""What `profile compare` adds to a result, whose measurements are before, after, before, ..."""

from missrate.model.record import Record


class Verdict(Record):
    passed: bool
    text: str


class ScoreChange(Record):
    student: str
    before: float | None
    after: float | None
    reasons: list[str]


class Regrade(Record):
    """How two gradings differ."""

    students: int
    """In either."""
    changes: list[ScoreChange]


class Comparison(Record):
    before: str
    after: str
    sources_before: dict[str, str] = {}
    verdicts: list[Verdict] = []
    regrade: Regrade | None = None
    measured_alike: bool = True
    """If not, the result's notes say how the sides differ."""
