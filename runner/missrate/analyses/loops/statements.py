"""What some statements assign to and call, as far as their tokens show it."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from missrate.analyses.loops.source import Words, partners

_ASSIGNING = {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="}
_STEPPING = ("++", "--")
_STARTS_STATEMENT = (";", "{", "}", ")", "else")
_NOT_CALLS = {"for", "if", "else", "sizeof", "int", "long", "float", "double", "unsigned"}
_PURE = {"min", "max", "MIN", "MAX", "abs", "fabs", "fabsf", "sqrt", "sqrtf", "size", "at"}


class Reference(NamedTuple):
    """A name with its subscripts and fields, such as `a[i][j].x`."""

    words: tuple[str, ...]
    start: int

    @property
    def name(self) -> str:
        return self.words[0]

    @property
    def end(self) -> int:
        return self.start + len(self.words)

    @property
    def path(self) -> tuple[str, ...]:
        """What stands before its first subscript."""
        return self.words[: (*self.words, "[").index("[")]


class Assignment(NamedTuple):
    target: Reference
    operator: str
    is_statement: bool
    """So nothing uses its value."""


def references(words: Words) -> Iterator[Reference]:
    pairs = partners(words)
    for start, word in enumerate(words):
        if not word.isidentifier() or _before(words, start) in (".", "->"):
            continue
        end = start + 1
        while end < len(words) and words[end] in ("[", ".", "->"):
            end = pairs.get(end, end + 1) + 1
        yield Reference(tuple(words[start:end]), start)


def assignments(words: Words) -> list[Assignment] | None:
    """None if one of them goes through a pointer or a call, or makes a reference."""
    named = list(references(words))
    by_start, by_end = {r.start: r for r in named}, {r.end: r for r in named}
    found = []
    for at, operator in enumerate(words):
        if operator not in _ASSIGNING and operator not in _STEPPING:
            continue
        is_prefix = operator in _STEPPING and at + 1 in by_start
        target = by_start[at + 1] if is_prefix else by_end.get(at)
        if not target or (before := _before(words, min(at, target.start))) in ("*", "&", "&&"):
            return None
        found.append(Assignment(target, operator, before in _STARTS_STATEMENT))
    return found


def calls_something(words: Words) -> bool:
    """A function that was inlined, or a macro, may keep a state that no address shows."""
    for at in (at for at, word in enumerate(words) if word == "("):
        name = _before(words, at)
        if name.isupper() and re.fullmatch(r"\d*\.\d*f? \)", " ".join(words[at + 1 : at + 3])):
            continue  # a macro that gives a constant its type, as in REAL(0.5)
        if name.isidentifier() and name not in _NOT_CALLS | _PURE:
            return True
        is_template = name == ">" and any(
            words[start] == "<" and not words[start - 1].endswith("_cast")
            for start in range(max(at - 5, 1), at)
        )
        if is_template or name == "]":
            return True
    return False


def is_set_first(words: Words, name: str) -> bool:
    """Whether the variable gets a new value, whatever happens, before anything reads it."""
    at = words.index(name)
    if _before(words, at).isidentifier() and _before(words, at) != "else":
        return True  # it is declared here
    rest = words[at + 1 :]
    statement = rest[: [*rest, ";"].index(";")]
    is_certain = not {"if", "?", "&&", "||"} & set(words[:at])
    return is_certain and list(statement[:1]) == ["="] and name not in statement


def _before(words: Words, at: int) -> str:
    return words[at - 1] if at else ";"
