"""When in a run the counting starts and stops, besides the choice of a function."""

from missrate.model.record import Record


class Region(Record):
    """Each field has the name of its option. An empty one counts the whole run."""

    warm: bool = False
    skip_calls: int = 0
    markers: bool = False
    skip: int = 0
    stop_after: int = 0

    @property
    def is_warm(self) -> bool:
        """Whether what runs before the counting is simulated."""
        return self.warm or self.skip_calls > 0

    def options(self) -> list[str]:
        """As they would be typed: ["--warm", "--skip", "1000"]."""
        words = []
        for name, value in self:
            words += [f"--{name.replace('_', '-')}"] if value else []
            words += [str(value)] if value and not isinstance(value, bool) else []
        return words
