"""Finds the `for` loops of a C or C++ file. Macros are not expanded."""

import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field

_TOKEN = re.compile(
    r"""//[^\n]*|/\*.*?\*/|^[ \t]*\#(?:\\\n|[^\n])*|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])*'"""
    r"|\.?\d(?:[eEpP][+-]|[\w.'])*|\w+|::|->|\+\+|--|&&|\|\||(?:<<|>>|[-+*/%&|^<>=!])=?|\S",
    re.DOTALL | re.MULTILINE,
)
_CLOSERS = {"(": ")", "[": "]", "{": "}"}
# Stands for a directive, or for code that may or may not have been compiled.
DIRECTIVE, OPENMP = "#", "#omp"

Words = Sequence[str]


@dataclass(eq=False)
class Loop:
    """Its parts are ranges of the file's tokens."""

    start: int
    header: range
    """Within its brackets."""
    body: range
    """Within its braces, if it has any."""
    end: int
    parent: "Loop | None" = None
    inner: list["Loop"] = field(default_factory=list)


class Source:
    def __init__(self, text: str, lines_run: Collection[int]) -> None:
        tokens = _compiled(list(_tokens(text)), lines_run)
        self.words = [word for word, _ in tokens]
        self._lines = [line for _, line in tokens]
        self._partners = partners(self.words)
        self.loops: list[Loop] = []
        around: list[Loop] = []
        for at in (at for at, word in enumerate(self.words) if word == "for"):
            try:
                loop = self._loop_at(at)
            except (LookupError, RecursionError):
                continue  # macros can leave brackets unpaired
            around = [outer for outer in around if at < outer.end]
            if around:
                loop.parent = around[-1]
                around[-1].inner.append(loop)
            around.append(loop)
            self.loops.append(loop)

    def text(self, part: range) -> Words:
        return self.words[part.start : part.stop]

    def lines(self, part: range) -> range:
        return range(self._lines[part[0]], self._lines[part[-1]] + 1) if part else range(0)

    def header_lines(self, loop: Loop) -> range:
        return self.lines(range(loop.start, loop.header.stop))

    def _loop_at(self, at: int) -> Loop:
        first = self._partners[at + 1] + 1
        end = self._end_of_statement(first)
        body = range(first + 1, end - 1) if self.words[first] == "{" else range(first, end)
        return Loop(at, range(at + 2, first - 1), body, end)

    def _end_of_statement(self, at: int) -> int:
        word = self.words[at]
        if word == "{":
            return self._partners[at] + 1
        if word in ("for", "while", "if", "switch"):
            end = self._end_of_statement(self._partners[at + 1] + 1)
            has_else = word == "if" and self.words[end : end + 1] == ["else"]
            return self._end_of_statement(end + 1) if has_else else end
        while self.words[at] != ";":
            at = max(self._partners.get(at, at), at) + 1
        return at + 1


def partners(words: Words) -> dict[int, int]:
    """For each bracket, where the other one of its pair is."""
    found: dict[int, int] = {}
    opened: list[int] = []
    for at, word in enumerate(words):
        if word in _CLOSERS:
            opened.append(at)
        elif opened and word == _CLOSERS[words[opened[-1]]]:
            found[at] = opened.pop()
            found[found[at]] = at
    return found


def _tokens(text: str) -> Iterator[tuple[str, int]]:
    line, counted_to = 1, 0
    for token in _TOKEN.finditer(text):
        line += text.count("\n", counted_to, token.start())
        counted_to = token.start()
        if not token[0].startswith(("//", "/*")):
            yield token[0].strip(), line


def _compiled(tokens: list[tuple[str, int]], lines_run: Collection[int]) -> list[tuple[str, int]]:
    """Of an #if and its #else, the branch in which a line ran is the one that was compiled."""
    kept: list[tuple[str, int]] = []
    # For each open #if, where in `kept` each of its branches starts.
    groups: list[list[int]] = []
    for word, line in tokens:
        if not word.startswith("#"):
            kept.append((word, line))
        elif re.match(r"#\s*if", word):
            groups.append([len(kept)])
        elif groups and re.match(r"#\s*el", word):
            groups[-1].append(len(kept))
        elif groups and re.match(r"#\s*endif", word):
            starts = groups.pop()
            branches = [kept[a:b] for a, b in zip(starts, [*starts[1:], len(kept)], strict=True)]
            ran = [branch for branch in branches if any(at in lines_run for _, at in branch)]
            kept[starts[0] :] = ran[0] if len(ran) == 1 else [(DIRECTIVE, line)]
        else:
            kept.append((OPENMP if re.match(r"#\s*pragma\s+omp", word) else DIRECTIVE, line))
    return kept
