"""The keys of assignment.toml. docs/assignments.md describes each."""

import re
from datetime import date, datetime, time
from pathlib import Path
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, model_validator

from missrate.grading.running import drawing
from missrate.grading.setting.build_keys import BuildKeys, is_source
from missrate.grading.setting.keys import Names, Size, Symbols, Words, check_distinct
from missrate.grading.setting.rubric import Item
from missrate.model.counts import Counts
from missrate.model.errors import suggestion
from missrate.model.grades import FIRST_COLUMNS, LAST_COLUMNS
from missrate.model.record import Record
from missrate.targets.machines import MachineChanges
from missrate.targets.user_build import is_nasm

MOST_CASES = 200
_KEYS_OF_A_PREDICTOR = {
    *("title", "files", "budget_bits", "flag_below", "twin_salt"),
    *("limits", "late", "case", "rubric", "published"),
}


def _as_moment(value: Any) -> Any:
    """A day alone ends at midnight."""
    is_day = isinstance(value, date) and not isinstance(value, datetime)
    return datetime.combine(value, time(23, 59, 59)) if is_day else value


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


class AssignmentFile(MachineChanges, BuildKeys):
    title: str = ""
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
    def _rules_fit(self) -> "AssignmentFile":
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
        check_distinct("case", cases)
        check_distinct("column", [*FIRST_COLUMNS, *LAST_COLUMNS, *(i.name for i in self.rubric)])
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
