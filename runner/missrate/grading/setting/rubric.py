"""A `[[rubric]]` item of assignment.toml."""

import re

from pydantic import Field, model_validator

from missrate.analysis import metric as metrics
from missrate.grading.setting.keys import Names
from missrate.model.record import Record

CYCLES = "cycles"


class Ramp(Record):
    full: float
    none: float

    @model_validator(mode="after")
    def _slopes(self) -> "Ramp":
        if self.full == self.none:
            raise ValueError("`full` and `none` must differ; for one threshold use `steps`")
        return self


class Item(Record):
    name: str = Field(min_length=1, max_length=100)
    points: float = Field(gt=0, le=100_000)
    metric: str = ""
    case: Names = []
    requires: Names | None = None
    needs: str = ""
    ramp: Ramp | None = None
    steps: list[tuple[float, float]] | None = Field(None, min_length=1)
    ratio: Ramp | None = None
    manual: bool = False

    @model_validator(mode="after")
    def _one_scale(self) -> "Item":
        if self.manual and (extra := self.model_fields_set - {"name", "points", "manual"}):
            raise ValueError(f"a `manual` item is marked by hand, so drop `{min(extra)}`")
        scales = [scale for scale in (self.ramp, self.steps, self.ratio) if scale]
        if len(scales) != bool(self.metric):
            raise ValueError("a `metric` goes with exactly one of `ramp`, `steps` and `ratio`")
        if self.case and not self.metric:
            raise ValueError("without a `metric`, name the cases to pass with `requires`")
        if self.metric:
            metrics.check(of_counts_alone(self.metric))
        if self.ratio and not self.ratio.full > self.ratio.none >= 0:
            raise ValueError("a `ratio` is a speed-up, so `full` must be above `none`")
        points = [points for _, points in sorted(self.steps or [])]
        if points not in (sorted(points), sorted(points, reverse=True)):
            raise ValueError("the points of `steps` must only fall, or only rise")
        if points and (min(points) < 0 or max(points) != self.points):
            raise ValueError(
                f"`steps` are [threshold, points], and the best must give {self.points:g} points"
            )
        return self


def of_counts_alone(metric: str) -> str:
    """With a count in place of `cycles`, which only a rubric's arithmetic knows."""
    return re.sub(rf"(?i)\b{CYCLES}\b", "Ir", metric)
