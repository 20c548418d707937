"""What `profile compare` adds to a result, whose measurements are before, after, before, ..."""

from missrate.model.record import Record


class Verdict(Record):
    passed: bool
    text: str


class Comparison(Record):
    before: str
    after: str
    sources_before: dict[str, str] = {}
    verdicts: list[Verdict] = []
