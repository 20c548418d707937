"""The keys of assignment.toml. docs/assignments.md describes each."""

import re
import shlex
from datetime import date, datetime, time
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field, model_validator

from missrate.analysis import metric as metrics
from missrate.grading.running import drawing
from missrate.model.counts import Counts
from missrate.model.errors import suggestion
from missrate.model.grades import FIRST_COLUMNS, LAST_COLUMNS
from missrate.model.record import Record
from missrate.model.units import parse_size
from missrate.targets.machines import MachineChanges
from missrate.targets.user_build import SOURCE_SUFFIXES, is_nasm

MOST_CASES = 200
CYCLES = "cycles"
PLAIN_NAME = re.compile(r"\w[\w.+-]{0,99}")
_KEYS_OF_A_PREDICTOR = {
    *("title", "files", "budget_bits", "flag_below", "twin_salt"),
    *("limits", "late", "case", "rubric", "published"),
}


def _as_list(value: Any) -> Any:
    return [value] if isinstance(value, str) else value


def _as_words(value: Any) -> Any:
    if isinstance(value, list):
        return [str(word) if isinstance(word, int | float) else word for word in value]
    return shlex.split(value) if isinstance(value, str) else value


def _as_size(value: Any) -> Any:
    return parse_size(value, "a limit") if isinstance(value, str) else value


def _as_moment(value: Any) -> Any:
    """A day alone ends at midnight."""
    is_day = isinstance(value, date) and not isinstance(value, datetime)
    return datetime.combine(value, time(23, 59, 59)) if is_day else value


def _identifiers(names: list[str]) -> list[str]:
    for name in names:
        if not re.fullmatch(r"[A-Za-z_]\w*", name, re.ASCII):
            raise ValueError(f"{name!r} is not a C name")
    return names


Names = Annotated[list[str], BeforeValidator(_as_list)]
Symbols = Annotated[Names, AfterValidator(_identifiers)]
Words = Annotated[list[str], BeforeValidator(_as_words)]
Size = Annotated[int, BeforeValidator(_as_size), Field(ge=0)]


class CaseData(Record):
    args: Words = []
    input: str | None = None
    input_file: str | None = None
    expected: str | None = None
    expected_file: str | None = None

    @model_validator(mode="after")
    def _one_of_each(self) -> "CaseData":
        for key in ("input", "expected"):
            if getattr(self, key) is not None and getattr(self, f"{key}_file") is not None:
                raise ValueError(f"give `{key}` or `{key}_file`, not both")
        if any("\0" in word for word in self.args):
            raise ValueError("an argument cannot hold a NUL")
        return self


class TwinData(CaseData):
    """It has its case's arguments and input, unless it gives others."""

    @model_validator(mode="after")
    def _blanks_fit(self) -> "TwinData":
        for word in self.args:
            drawing.check_blanks(word, is_argument=True)
        drawing.check_blanks(self.input or "", is_argument=False)
        is_answered = self.expected is not None or self.expected_file is not None
        if is_answered and any(map(drawing.has_blanks, [*self.args, self.input or ""])):
            raise ValueError("the reference gives the answer to drawn data, so drop `expected`")
        return self


class Case(CaseData):
    name: str = Field(min_length=1, max_length=100)
    hidden: bool = False
    twin: TwinData | None = None
    kernel: Words = []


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

    @model_validator(mode="after")
    def _one_scale(self) -> "Item":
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


class Limits(Record):
    instructions: Size = Field(500_000_000, gt=0, le=1 << 50)
    seconds: float = Field(120, gt=0, le=3600)
    memory: Size = Field(256 << 20, ge=16 << 20, le=16 << 30)
    output: Size = Field(1 << 20, gt=0, le=64 << 20)


class Rules(Record):
    stack_bytes: Size | None = None
    buffers: Symbols = []
    outside_bytes: Size | None = None
    read_only: Symbols = []
    library_calls: Names | None = None
    forbidden_instructions: Names = []
    secret: Symbols = Field([], max_length=16)
    arrays: bool = True
    local_variables: int | None = Field(None, ge=0, le=10_000)
    helper_parameters: int | None = Field(None, ge=0, le=10_000)

    @property
    def limit_variables(self) -> bool:
        limits = (self.local_variables, self.helper_parameters)
        return not self.arrays or limits != (None, None)


class Late(Record):
    percent_per_day: float = Field(gt=0, le=100)
    most_percent: float = Field(100, gt=0, le=100)
    due: Annotated[datetime | None, BeforeValidator(_as_moment)] = None


class Published(Record):
    """Written into a handout, in place of the reference and the hidden cases."""

    tools: dict[str, str] = {}
    hidden_cases: int = 0
    hidden_points: float = 0
    reference: dict[str, Counts] = {}


class AssignmentFile(MachineChanges):
    title: str = ""
    files: Names = Field(min_length=1, max_length=50)
    function: Symbols = Field([], max_length=32)
    harness: Names = []
    opt: str = "O2"
    cflags: Words = []
    nasmflags: Words = []
    any_status: bool = False
    exact_output: bool = False
    advice: bool = False
    budget_bits: Size = Field(0, le=1 << 26)

    machine: str = "default"
    only: Symbols = []
    flag_below: float = Field(0.5, ge=0, le=1)
    twin_tolerance: float = Field(0.25, ge=0, le=100)
    twin_salt: str = ""

    limits: Limits = Limits()
    rules: Rules = Rules()
    late: Late | None = None
    case: list[Case] = Field(min_length=1, max_length=MOST_CASES)
    rubric: list[Item] = Field(min_length=1, max_length=MOST_CASES)
    published: Published | None = None

    @model_validator(mode="after")
    def _files_fit(self) -> "AssignmentFile":
        for name in (*self.files, *self.harness):
            if not PLAIN_NAME.fullmatch(name):
                raise ValueError(f"{name!r} must be a plain file name, without a folder or space")
        _check_distinct("file", [*self.files, *self.harness])
        if not any(map(is_source, self.files)):
            raise ValueError("`files` must name a .c or .asm file")
        if self.function and not any(map(is_source, self.harness)):
            raise ValueError("a `function` needs a `harness` whose main calls it")
        if self.rules.secret and not self.function:
            raise ValueError("`secret` names data of a harness, so it needs a `function`")
        if self.rules.outside_bytes is not None and not (self.rules.buffers or self.only):
            raise ValueError("`outside_bytes` needs the buffers, in `rules.buffers` or `only`")
        if self.rules.limit_variables and any(is_nasm(Path(name)) for name in self.files):
            raise ValueError("only C has variables to count. For NASM, use `stack_bytes`")
        return self

    @model_validator(mode="after")
    def _names_fit(self) -> "AssignmentFile":
        cases = [case.name for case in self.case]
        _check_distinct("case", cases)
        _check_distinct("column", [*FIRST_COLUMNS, *LAST_COLUMNS, *(i.name for i in self.rubric)])
        for at, item in enumerate(self.rubric):
            if item.needs and item.needs not in (each.name for each in self.rubric[:at]):
                raise ValueError(f"{item.name} needs {item.needs}, but no item above has that name")
            for name in (*item.case, *(item.requires or ())):
                if name not in cases:
                    raise ValueError(f"there is no case {name}. {suggestion(name, cases)}")
            if item.metric and not item.case:
                if len(cases) > 1:
                    raise ValueError(f"rubric item {item.name} needs the `case` that it scores")
                item.case = cases
        return self

    @model_validator(mode="after")
    def _predictor_fits(self) -> "AssignmentFile":
        if any(bool(case.kernel) != bool(self.budget_bits) for case in self.case):
            raise ValueError("a predictor needs `budget_bits`, and a `kernel` in every case")
        if not self.budget_bits:
            return self
        unused = self.model_fields_set - _KEYS_OF_A_PREDICTOR
        for case in self.case:
            unused |= case.model_fields_set - {"name", "hidden", "kernel"}
        if unused:
            raise ValueError(f"`{min(unused)}` means nothing for a predictor. Remove it")
        if [Path(name).suffix.lower() for name in self.files if is_source(name)] != [".c"]:
            raise ValueError("a predictor is one .c file")
        for item in self.rubric:
            if set(re.findall(r"\b[A-Za-z_]\w*", item.metric)) - {"Bc", "Bcm"}:
                raise ValueError(f"a predictor's `metric` is made of Bc and Bcm, not {item.metric}")
        return self

    def required_by(self, item: Item) -> set[str]:
        every = [case.name for case in self.case]
        return {*item.case, *(every if item.requires is None else item.requires)}


def of_counts_alone(metric: str) -> str:
    """With a count in place of `cycles`, which only a rubric's arithmetic knows."""
    return re.sub(rf"(?i)\b{CYCLES}\b", "Ir", metric)


def is_source(name: str) -> bool:
    return name.lower().endswith(SOURCE_SUFFIXES)


def _check_distinct(noun: str, names: list[str]) -> None:
    seen = set()
    for name in names:
        if name.lower() in seen:
            raise ValueError(f"there is already a {noun} named {name}. Rename one")
        seen.add(name.lower())
