"""Spells a statement of C or C++ in one way, of the many that mean the same."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise

from missrate.grading.copies.statements import Program, Statement
from missrate.grading.copies.tokens import is_name

_TYPES = "void char short int long float double signed unsigned bool auto size_t struct union enum"
_QUALIFIERS = "const constexpr volatile static register extern inline restrict __restrict"
UNSPOKEN = {*_TYPES.split(), *_QUALIFIERS.split(), "__attribute__", "alignas", "_Alignas", "std"}
UNSPOKEN |= {f"{sign}int{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)}
_TESTS = ("while", "if", "switch", "case")
_KEYWORDS = {*_TESTS, "return", "break", "continue", "goto", "sizeof", "new", "delete", "throw"}
_SAME = {">": "<", ">=": "<=", "->": ".", "NULL": "0", "nullptr": "0", "false": "0", "true": "1"}
_ASSIGNING = {"=", "+=", "-=", "*=", "/=", "%=", "&=", "|=", "^=", "<<=", ">>="}
_STEPS = {"++": "+=", "--": "-="}
_BETWEEN_PARTS = {",", "?", ":", *_ASSIGNING}
_DROPPED = {"(", ")", "{", "}", "::", *UNSPOKEN}
# With n for a name: a type, perhaps with :: and <>, then stars, then the name declared.
_DECLARATION = re.compile(r"n(::n)*(<[n0,:*<>]*>)?[*&]*n([=,\[(n]|$)")


def is_declaration(words: list[str]) -> bool:
    if words[0] in _KEYWORDS:
        return False
    outline = "".join("n" if is_name(w) else "0" if w[0].isdigit() else w for w in words[:30])
    return (words[0] in UNSPOKEN and words[0] != "std") or bool(_DECLARATION.match(outline))


def settle(statements: list[Statement], program: Program) -> None:
    """Each comes with its words as written, in one part."""
    spelt = [_spelt(statement, program) for statement in statements]
    # A variable that is given one number, and never another value, is that number.
    written = Counter(name for statement in statements for name in statement.writes)
    constants = {
        words[0]: words[2]
        for words in spelt
        if len(words) == 3 and words[1] == "=" and words[2].isdigit()
        if words[0] in program.declared and written[words[0]] == 1
    }
    for statement, words in zip(statements, spelt, strict=True):
        statement.names = statement.names.difference(statement.names & constants.keys())
        statement.parts = _parts([constants.get(word, word) for word in words])


def _parts(words: list[str]) -> list[list[str]]:
    """Each subscript, argument and side of an assignment is a part. So `a[i] + x` is the same
    as `x + a[i]`, and `a[i + 1][j]` is not the same as `a[i][j + 1]`."""
    parts: list[list[str]] = [[]]
    opened = [parts[0]]
    for word in words:
        if word == "]" and len(opened) > 1:
            opened.pop()
        elif word == "[" or word in _BETWEEN_PARTS:
            parts.append([word])
            if word != "[":
                opened.pop()
            opened.append(parts[-1])
        else:
            opened[-1].append(word)
    return parts


def _spelt(statement: Statement, program: Program) -> list[str]:
    """Also finds what it names and writes."""
    (raw,) = statement.parts
    called = {a for a, b in pairwise(raw) if b == "(" and is_name(a)}
    called = {name for name in called if name not in _KEYWORDS and name not in UNSPOKEN}
    bracketed = _calls_as_subscripts(raw, called)
    words = _shortest([_SAME.get(word, word) for word in bracketed if word not in _DROPPED])
    of_library = {name for name in called if name not in program.functions and " " not in name}
    statement.names = {w for w in words if is_name(w) and w not in _KEYWORDS} - of_library
    changes = [at for at, word in enumerate(words) if word in _ASSIGNING or word in _STEPS]
    target = words[: changes[0]] if changes else []
    # `set[i].age = 0` writes `age`. `a[i] = 0` writes no variable, or its order would count.
    written = target[-1:] if len(target) == 1 or target[-2:-1] == ["."] else []
    statement.writes = written + [b for a, b in pairwise(raw) if a == "&" and called]
    is_stream = "cout" in words or "cin" in words or "cerr" in words
    if called or is_stream or len(changes) > 1 or (words and words[0] in _KEYWORDS - {*_TESTS}):
        statement.only_for = None
    elif not changes:
        statement.only_for = None if words[:1] == ["case"] else ""
    elif (
        target
        and target[0] in program.declared
        and (len(target) == 1 or target[0] in program.arrays)
    ):
        statement.only_for = target[0]
    return words


def _calls_as_subscripts(words: list[str], called: set[str]) -> Iterator[str]:
    """Other round brackets are dropped, since any number of them can be added."""
    closers = []
    for before, word in pairwise(["", *words]):
        if word == "(":
            closers.append("]" if before in called else ")")
            yield "[" if before in called else "("
        else:
            yield closers.pop() if word == ")" and closers else word


def _shortest(words: list[str]) -> list[str]:
    """`++i`, `i++`, `i = i + 1` and `i = 1 + i` are all `i += 1`."""
    if len(words) > 1 and words[0] in _STEPS:
        return [*words[1:], _STEPS[words[0]], "1"]
    if len(words) > 1 and words[-1] in _STEPS and words[0] not in _KEYWORDS and "=" not in words:
        return [*words[:-1], _STEPS[words[-1]], "1"]
    if "=" in words and (size := words.index("=")):
        target, value = words[:size], words[size + 1 :]
        if len(value) > size and value[:size] == target and f"{value[size]}=" in _ASSIGNING:
            return [*target, f"{value[size]}=", *value[size + 1 :]]
        if value[-size - 1 :] == ["+", *target]:
            return [*target, "+=", *value[: -size - 1]]
    return words
