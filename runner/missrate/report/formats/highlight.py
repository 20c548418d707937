"""Chooses the lines of a listing to show, and colours them."""

import re
from collections.abc import Iterator, Sequence

from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers import get_lexer_by_name

from missrate.report.document import Cell, Listing

SHOWN_WHOLE = 150
CONTEXT = 3
LONGEST_LINE = 240
_LEXERS = {"asm": "nasm", "nasm": "nasm", "inc": "nasm", "s": "gas", "rs": "rust"}


def listing_rows(listing: Listing) -> Iterator[tuple[int, Sequence[Cell], Markup] | None]:
    """Each line's number, cells and HTML. None stands for lines that are left out."""
    lines = [line[:LONGEST_LINE] for line in re.split(r"\r\n?|\n", listing.source.rstrip())]
    shown = range(1, len(lines) + 1)
    if len(lines) > SHOWN_WHOLE:
        near = {at + step for at in listing.cells for step in range(-CONTEXT, CONTEXT + 1)}
    else:
        near = set(shown)
    language = _LEXERS.get(listing.file.rpartition(".")[2].lower(), "c")
    lexer = get_lexer_by_name(language, stripnl=False)
    text = "\n".join(lines[: max(near, default=0)]) + "\n"
    coloured = highlight(text, lexer, HtmlFormatter(nowrap=True)).split("\n")
    previous = 0
    for at in sorted(at for at in near if at in shown):
        if at > previous + 1:
            yield None
        yield at, listing.cells.get(at, ()), Markup(coloured[at - 1])
        previous = at
    if previous < len(lines):
        yield None
