"""How wide text is, and how to fit it into the room that it has."""

import unicodedata
from functools import cache

# Helvetica's and Arial's, in thousandths of the size. The rest of ASCII is as wide as a digit.
_LETTERS_BY_WIDTH = {
    191: "'",
    222: "ijl",
    260: "|",
    278: " !,./:;I[\\]ft",
    333: "()-`r{}",
    355: '"',
    389: "*",
    500: "Jcksvxyz",
    584: "+<=>~",
    611: "FTZ",
    667: "&ABEKPSVXY",
    722: "CDHNRUw",
    778: "GOQ",
    833: "Mmжмфшщыюω",
    889: "%",
    944: "WЖФШЩЫЮ",
    1000: "@…—←→",
}
_WIDTHS = {letter: width for width, letters in _LETTERS_BY_WIDTH.items() for letter in letters}
# A browser without those fonts may take DejaVu Sans, which is this much wider.
_SPARE = 1.18
LONGEST_TEXT = 400


@cache
def _letter_width(letter: str) -> int:
    if unicodedata.east_asian_width(letter) in "WF":
        return 1000
    unaccented = unicodedata.normalize("NFD", letter)[0]
    if unaccented.isascii() or unaccented in _WIDTHS:
        return _WIDTHS.get(unaccented, 556)
    return 750 if letter.isupper() else 620


def width(text: str, size: float) -> float:
    return sum(map(_letter_width, text)) * size / 1000


def room_for(text: str, size: float = 10) -> float:
    return _SPARE * width(text, size)


def fitted(text: str, room: float, size: float = 10, most_lines: int = 1) -> list[str]:
    """Lines that fit, broken at spaces where there are some. The last keeps the end of the text,
    since that is often what tells two names apart."""
    if len(text) > LONGEST_TEXT:
        text = text[: LONGEST_TEXT // 2] + "…" + text[-LONGEST_TEXT // 2 :]
    rest = "".join(letter if letter.isprintable() else " " for letter in text).strip()
    lines: list[str] = []
    while room_for(rest, size) > room and len(lines) < most_lines - 1:
        start = _start_within(rest, room, size)
        lines.append(start.rpartition(" ")[0] or start)
        rest = rest[len(lines[-1]) :].lstrip()
    if room_for(rest, size) > room:
        half = (room - room_for("…", size)) / 2
        rest = _start_within(rest, half, size) + "…" + _start_within(rest[::-1], half, size)[::-1]
    return [*lines, rest]


def _start_within(text: str, room: float, size: float) -> str:
    for at, letter in enumerate(text):
        room -= room_for(letter, size)
        if room < 0:
            return text[:at]
    return text
