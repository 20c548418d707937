"""How a program's output is judged: compared whole, by numbers in it, or by a checker."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from pydantic import Field, model_validator

from missrate.grading.setting.keys import C_NAME, PLAIN_NAME, Files, Names
from missrate.host import files
from missrate.model.errors import InputError
from missrate.model.record import Record

MOST_FIGURES = 50
LARGEST_CHECKER = 16 << 20
COMPILED = {".c": "gcc", ".cpp": "g++", ".cc": "g++"}


class JudgingKeys(Record):
    exact_output: bool = False
    compare_output: bool | None = None
    """By default, unless there is a checker."""
    figures: dict[str, str] = Field({}, max_length=MOST_FIGURES)
    checker: Names = []
    checker_figures: dict[str, str] = Field({}, max_length=MOST_FIGURES)
    share_checker: bool = False

    @property
    def compares_output(self) -> bool:
        return not self.checker if self.compare_output is None else self.compare_output

    @property
    def figure_names(self) -> list[str]:
        return [*self.figures, *self.checker_figures]

    @model_validator(mode="after")
    def _patterns_fit(self) -> "JudgingKeys":
        for name, pattern in (*self.figures.items(), *self.checker_figures.items()):
            if not C_NAME.fullmatch(name):
                raise ValueError(f"the figure {name!r} needs a name of letters, digits and _")
            try:
                groups = re.compile(pattern).groups
            except (re.error, RecursionError, OverflowError) as error:
                raise ValueError(f"the pattern of {name} is not valid: {error}") from error
            if groups != 1:
                raise ValueError(
                    f"the pattern of {name} needs one pair of parentheses, around the number, "
                    r"as in 'misses: *(\d+)'"
                )
        names = [name.lower() for name in self.figure_names]
        if len(set(names)) < len(names):
            raise ValueError("two figures have the same name. Rename one")
        if self.checker_figures and not self.checker:
            raise ValueError("`checker_figures` needs a `checker`")
        for name in self.checker:
            if not PLAIN_NAME.fullmatch(name):
                raise ValueError(f"{name!r} must be a plain file name, without a folder or space")
        return self


@dataclass(frozen=True)
class Judging:
    exact: bool = False
    compares: bool = True
    figures: dict[str, str] = field(default_factory=dict)
    checker: Files = field(default_factory=dict)
    """The program first, and then the files that it needs."""
    checker_figures: dict[str, str] = field(default_factory=dict)


def read_judging(spec: JudgingKeys, folder: Path) -> Judging:
    checker = {name: files.read_bytes(folder / name, LARGEST_CHECKER) for name in spec.checker}
    for name in spec.checker[:1]:
        is_program = files.without_mark(checker[name]).startswith((b"#!", b"\x7fELF"))
        if Path(name).suffix.lower() not in COMPILED and not is_program:
            raise InputError(
                f"the checker {name} must be C or C++, or a script that starts with #!."
            )
    return Judging(
        spec.exact_output, spec.compares_output, spec.figures, checker, spec.checker_figures
    )
