"""The keys of assignment.toml that say what is handed in, and how it is built."""

from pydantic import Field, model_validator

from missrate.grading.setting.keys import PLAIN_NAME, Names, Symbols, Words, check_distinct
from missrate.model.record import Record
from missrate.targets.user_build import SOURCE_SUFFIXES

HEADER_SUFFIXES = (".h", ".inc", ".mac")


class BuildKeys(Record):
    files: Names = Field(min_length=1, max_length=50)
    function: Symbols = Field([], max_length=32)
    harness: Names = []
    opt: str = "O2"
    cflags: Words = []
    nasmflags: Words = []

    @model_validator(mode="after")
    def _files_fit(self) -> "BuildKeys":
        for name in (*self.files, *self.harness):
            if not PLAIN_NAME.fullmatch(name):
                raise ValueError(f"{name!r} must be a plain file name, without a folder or space")
        check_distinct("file", [*self.files, *self.harness])
        if not any(map(is_source, self.files)):
            raise ValueError("`files` must name a .c or .asm file")
        if self.function and not any(map(is_source, self.harness)):
            raise ValueError("a `function` needs a `harness` whose main calls it")
        return self


def is_source(name: str) -> bool:
    return name.lower().endswith(SOURCE_SUFFIXES)
