"""What grading finds."""

from missrate.model.likeness import Likeness
from missrate.model.record import Record

OK = "ok"
NOT_GRADED = "not-graded"
# These say nothing about the student's code, so their score is empty and not 0.
UNSCORED = ("missing", "ambiguous", "refused", NOT_GRADED)

# grades.csv has a column for each rubric item between these.
FIRST_COLUMNS = ("student", "status", "score", "max_score")
LAST_COLUMNS = ("late_penalty", "id", "reason")


class Failure(Record):
    """Why a submission is not `ok`. For a hidden case, nothing is kept but the status."""

    status: str
    reason: str
    case: str = ""
    given: str = ""
    expected: str = ""
    printed: str = ""


class ItemScore(Record):
    name: str
    points: float
    max_points: float
    why: str
    metric: str = ""
    cases: list[str] = []
    """Those that it scores, unless they are hidden."""
    value: float | None = None
    """Empty if the answers were wrong, if it comes from a hidden case, or if it is infinite."""
    lower_is_better: bool = True
    manual: bool = False
    """Whether its points come from the instructor, and are 0 until they do."""


class Grade(Record):
    student: str
    id: str = ""
    platform: str = ""
    team: list[str] = []
    """If a team handed this in, the members who get its score."""
    status: str
    reason: str = ""
    score: float | None = None
    late_days: int = 0
    late_penalty: float = 0
    items: list[ItemScore] = []
    remarks: list[str] = []
    """What the student should know about how the files were read."""
    flags: list[str] = []
    """For the instructor alone."""
    code: str = ""
    """A digest of the machine code."""
    page: str = ""


class FilledGradebook(Record):
    column: str
    digest: str
    """Of gradebook.csv, which tells it from a file that the instructor put there or edited."""


class Grading(Record):
    max_score: float
    items: list[str]
    grades: list[Grade]
    reference: Grade | None = None
    gradebook: FilledGradebook | None = None
    likeness: Likeness | None = None
