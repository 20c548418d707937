"""The kinds of value in assignment.toml, in each form that instructors write them."""

import re
import shlex
from collections.abc import Callable
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, Field

from missrate.model.units import parse_size

PLAIN_NAME = re.compile(r"\w[\w.+-]{0,99}")
C_NAME = re.compile(r"[A-Za-z_]\w*", re.ASCII)
Files = dict[str, bytes]


def as_text(files: Files) -> dict[str, str]:
    return {name: text.decode("utf-8-sig", errors="replace") for name, text in files.items()}


def if_text(convert: Callable[[str], Any]) -> BeforeValidator:
    """For a key that may also be written as one string."""
    return BeforeValidator(lambda value: convert(value) if isinstance(value, str) else value)


def _as_words(value: Any) -> Any:
    if isinstance(value, list):
        return [str(word) if isinstance(word, int | float) else word for word in value]
    return shlex.split(value) if isinstance(value, str) else value


def _identifiers(names: list[str]) -> list[str]:
    for name in names:
        if not C_NAME.fullmatch(name):
            raise ValueError(f"{name!r} is not a C name")
    return names


Names = Annotated[list[str], if_text(lambda name: [name])]
Symbols = Annotated[Names, AfterValidator(_identifiers)]
Words = Annotated[list[str], BeforeValidator(_as_words)]
Size = Annotated[int, if_text(lambda text: parse_size(text, "a limit")), Field(ge=0)]


def check_distinct(noun: str, names: list[str]) -> None:
    seen = set()
    for name in names:
        if name.lower() in seen:
            raise ValueError(f"there is already a {noun} named {name}. Rename one")
        seen.add(name.lower())
