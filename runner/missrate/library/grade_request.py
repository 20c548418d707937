"""What `profile grade` is asked to do."""

from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from missrate.grading.assignment import Assignment
from missrate.grading.running.cluster import Address


@dataclass(frozen=True)
class GradeRequest:
    assignment: Assignment
    submissions: tuple[Path, ...]
    """A class's folder or zip, or one submission's files."""
    out: Path | None = None
    """The report's folder. Without one, no file is written."""
    for_platform: bool = False
    """For Gradescope or Autolab: one student's files whatever their layout, and no pictures."""
    gradebook: Path | None = None
    column: str | None = None
    scale: bool = False
    """Whether the gradebook's scores are scaled to its column's maximum."""
    adjust: Path | None = None
    teams: Path | None = None
    deadlines: Path | None = None
    late_days: Path | None = None
    submitted: datetime | None = None
    metadata: Path | None = None
    """Gradescope's submission_metadata.json."""
    student: str = ""
    """One submission's author: for their own data and marks, or their place in a graded class."""
    fresh: bool = False
    sandbox: bool = True
    cluster: Address | None = None
    cluster_jobs: int | None = None
    """Jobs at once on the cluster. Otherwise its size decides."""

    @property
    def inputs(self) -> list[Path]:
        sheets = self.gradebook, self.adjust, self.teams, self.deadlines, self.late_days
        return [*self.submissions, *filter(None, (*sheets, self.metadata))]
