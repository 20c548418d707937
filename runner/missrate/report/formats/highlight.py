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
_LEXERS = {"asm": "nasm", "nasm": "nasm", "inc": "nasm", "s": "gas", "rs": "rust", "go": "go"}
_LEXERS |= dict.fromkeys(("cpp", "cc", "cxx", "hpp", "tcc"), "cpp")


def _lines(listing: Listing) -> list[str]:
    return re.split(r"\r\n?|\n", listing.source.rstrip())


def shown_lines(listing: Listing) -> list[int]:
    every = range(1, len(_lines(listing)) + 1)
    if len(every) <= SHOWN_WHOLE:
        return list(every)
    near = {at + step for at in listing.cells for step in range(-CONTEXT, CONTEXT + 1)}
    return sorted(at for at in near if at in every)


def listing_rows(listing: Listing) -> Iterator[tuple[int, Sequence[Cell], Markup] | None]:
    """Each line's number, cells and HTML. None stands for lines that are left out."""
    lines, shown = _lines(listing), shown_lines(listing)
    language = _LEXERS.get(listing.file.rpartition(".")[2].lower(), "c")
    lexer = get_lexer_by_name(language, stripnl=False)
    # Colouring is slow, so the lines left out are blank, but for those that open or end a comment.
    wanted = set(shown)
    text = "".join(
        (line[:LONGEST_LINE] if at in wanted else "".join(re.findall(r"/\*|\*/|//", line))) + "\n"
        for at, line in enumerate(lines[: max(shown, default=0)], 1)
    )
    coloured = highlight(text, lexer, HtmlFormatter(nowrap=True)).split("\n")
    previous = 0
    for at in shown:
        if at > previous + 1:
            yield None
        yield at, listing.cells.get(at, ()), Markup(coloured[at - 1])
        previous = at
    if previous < len(lines):
        yield None
