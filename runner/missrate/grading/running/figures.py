"""Picks the numbers that an assignment's `[figures]` name out of what a program printed."""

import re
from collections.abc import Iterator, Mapping
from fractions import Fraction

# A pattern can take time that grows with the square of a line's length, so a long line is searched
# piece by piece. It also sees a margin on both sides, so that no number is cut in two.
PIECE = 500
MARGIN = 100
_NUMBER = re.compile(r"[-+]?(?:\d{1,40}(?:\.\d{0,40})?|\.\d{1,40})(?:[eE][-+]?\d{1,2})?", re.ASCII)
_GROUPED = re.compile(r"[-+]?\d{1,3}(?:,\d{3})+(?:\.\d*)?", re.ASCII)


def picked(printed: bytes, patterns: Mapping[str, str]) -> dict[str, str]:
    """Each is the last match, since debugging output comes before the result. Values are exact
    fractions, as text. A figure that is not there, or is no number, is absent."""
    found = {}
    for name, pattern in patterns.items():
        text = _last_match(re.compile(pattern), printed).strip()
        text = text.replace(",", "") if _GROUPED.fullmatch(text) else text
        if _NUMBER.fullmatch(text):
            found[name.lower()] = str(Fraction(text))
    return found


def _last_match(pattern: re.Pattern[str], printed: bytes) -> str:
    for line in _lines_from_the_end(printed):
        for start in reversed(range(0, len(line), PIECE)):
            matches = pattern.finditer(line, max(start - MARGIN, 0), start + PIECE + MARGIN)
            texts = [match[1] for match in matches if start <= match.start(1) < start + PIECE]
            if texts:
                return texts[-1]
    return ""


def _lines_from_the_end(printed: bytes) -> Iterator[str]:
    """One at a time, since millions of debugging lines may come before the one that counts."""
    printed = printed.replace(b"\r", b"\n")
    end = len(printed)
    while end > 0:
        start = printed.rfind(b"\n", 0, end) + 1
        yield printed[start:end].decode(errors="replace")
        end = start - 1
