"""Text that stays text in Markdown, and on GitHub and GitLab.

A backslash does not stop those sites from linking @name or #12, but a code span does. So every
word that is not plainly a word or a number goes into one.
"""

import re
from collections.abc import Sequence
from itertools import groupby

from missrate.model.names import cut

LONGEST_SENTENCE = 600
LONGEST_CELL = 120
_PLAIN = re.compile(r"(?!\W*www\.|.*GH-\d)\(?[-+±]?[^\W_]+(?:[-.,'][^\W_]+)*%?\)?[.,;:]?", re.I)


def _one_line(text: str, longest: int) -> str:
    line = cut(" ".join(text.split()), longest)
    return "".join(letter if letter.isprintable() else "?" for letter in line)


def code(text: str, longest: int = LONGEST_CELL) -> str:
    if not (line := _one_line(text, longest)):
        return ""
    fence = "`" * (1 + max(map(len, re.findall("`+", line)), default=0))
    space = " " if "`" in line else ""
    return f"{fence}{space}{line}{space}{fence}"


def prose(text: str, longest: int = LONGEST_SENTENCE) -> str:
    parts = []
    words = _one_line(text, longest).split()
    for is_plain, run in groupby(words, key=lambda word: bool(_PLAIN.fullmatch(word))):
        joined = " ".join(run)
        inner = joined.rstrip(".,;:") or joined
        parts.append(joined if is_plain else code(inner, longest) + joined[len(inner) :])
    # At the start of a line, "1." would begin a list.
    return re.sub(r"^(\d+)([.)])(?= |$)", r"\1\\\2", " ".join(parts))


def bullets(sentences: Sequence[str]) -> str:
    return "\n".join(f"- {prose(sentence)}" for sentence in sentences)


def table(columns: Sequence[str], rows: Sequence[Sequence[str]]) -> str:
    """The cells are Markdown already. All columns but the first hold numbers."""
    rule = ["---", *["--:"] * (len(columns) - 1)]
    # A pipe ends a cell even inside a code span.
    lines = (" | ".join(cell.replace("|", r"\|") for cell in row) for row in (columns, rule, *rows))
    return "\n".join(f"| {line} |" for line in lines)
