"""Fills the blanks of a case's arguments and input, such as {1..6}, with data from a seed."""

import hashlib
import os
import re
from collections.abc import Sequence

LARGEST_DRAWN = 16 << 20
MOST_NUMBERS = 1_000_000
# In a case that is drawn for each student, their id.
STUDENT = "{student}"

_BLANK = re.compile(
    rb"\{(?:(?P<low>-?\d{1,40})\.\.(?P<high>-?\d{1,40})(?::(?P<count>\d{1,9}))?"
    rb"|(?P<kind>hex|bytes):(?P<length>\d{1,9}))\}"
)
_NEARLY_A_BLANK = re.compile(rb"\{ *(?:[A-Za-z]+ *: *\d\w*|-?\d[\d_]* *(?:\.{2,}|-)[-\w :]+) *\}")


def find_blanks(arguments: Sequence[str], stdin: str) -> bool:
    """Raises ValueError for a blank that is written wrongly. Returns whether there is any blank."""
    for word in arguments:
        _check_blanks(word, is_argument=True)
    _check_blanks(stdin, is_argument=False)
    return any(_BLANK.search(text.encode()) for text in (*arguments, stdin))


def _check_blanks(text: str, is_argument: bool) -> None:
    if wrong := _NEARLY_A_BLANK.search(_BLANK.sub(b"", text.encode())):
        raise ValueError(
            f"{wrong[0].decode()} is not one of {{1..6}}, {{1..6:100}}, {{hex:8}} and {{bytes:8}}"
        )
    blanks = list(_BLANK.finditer(text.encode()))
    for blank in blanks:
        if blank["low"] and int(blank["low"]) > int(blank["high"]):
            raise ValueError(f"{blank[0].decode()} must have the lower number first")
        if is_argument and blank["kind"] == b"bytes":
            raise ValueError("an argument cannot hold every byte. Use {hex:N}, or `input`")
    if sum(int(blank["count"] or 0) for blank in blanks) > MOST_NUMBERS:
        raise ValueError(f"a case can draw at most {MOST_NUMBERS:,} numbers")
    if sum(int(blank["length"] or 0) for blank in blanks) > LARGEST_DRAWN:
        raise ValueError(f"a case can draw at most {LARGEST_DRAWN:,} bytes")


def filled_arguments(words: Sequence[str], seed: bytes, student: str) -> tuple[str, ...]:
    drawn = (filled(word, b"%b argument %d" % (seed, at), student) for at, word in enumerate(words))
    return tuple(map(os.fsdecode, drawn))


def filled(text: str, seed: bytes, student: str = "") -> bytes:
    """SHAKE-256 gives the same on every computer, and no part of it betrays another."""

    def draw(blank: re.Match[bytes]) -> bytes:
        stream = hashlib.shake_256(b"%d %b" % (blank.start(), seed))
        if blank["kind"]:
            length = int(blank["length"])
            drawn = stream.digest(length)
            return drawn if blank["kind"] == b"bytes" else drawn.hex()[:length].encode()
        low, count = int(blank["low"]), int(blank["count"] or 1)
        choices = int(blank["high"]) - low + 1
        # With eight bytes to spare, the remainder favours no number.
        width = choices.bit_length() // 8 + 9
        drawn = stream.digest(width * count)
        parts = (drawn[at : at + width] for at in range(0, len(drawn), width))
        return b" ".join(b"%d" % (low + int.from_bytes(p, "little") % choices) for p in parts)

    drawn = _BLANK.sub(draw, text.encode())
    # Last, so that no blank is read into an id.
    return drawn.replace(STUDENT.encode(), student.encode(errors="replace")) if student else drawn
