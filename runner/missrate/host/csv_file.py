"""CSV as spreadsheets save it, and CSV that they open as data."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

from missrate.host.files import read_bytes
from missrate.model.errors import InputError

Field = str | int | float | None

LARGEST_TABLE = 32 << 20
MOST_ROWS_ABOVE_HEADER = 20
# A lone dash and a signed number are no formulas, and platforms want them back as they were.
_FORMULA = re.compile(r"(?![+-](\d+([.,]\d+)?)?\Z)(\s*[=+\-@]|[\t\r])")


@dataclass(frozen=True)
class Sheet:
    rows: list[list[str]]
    header: int
    """The index of the header among the rows."""
    separator: str
    line_end: str
    byte_order_mark: str

    def encoded(self) -> bytes:
        text = self.byte_order_mark + to_csv(self.rows, self.separator, self.line_end)
        return text.encode(errors="surrogateescape")


def read_sheet(path: Path, is_header: Callable[[list[list[str]]], bool], expected: str) -> Sheet:
    """`is_header` sees a row and the next few. Bytes of any other encoding survive a round trip."""
    text = read_bytes(path, LARGEST_TABLE).decode(errors="surrogateescape")
    body = text.removeprefix("\ufeff")
    if "\0" in body:
        raise InputError(f"{path} is not CSV in UTF-8. Save it as CSV UTF-8.")
    csv.field_size_limit(LARGEST_TABLE)
    for separator in ",;\t":
        rows = list(csv.reader(io.StringIO(body, newline=""), delimiter=separator))
        filled = [at for at, row in enumerate(rows) if any(cell.strip() for cell in row)]
        for place, at in enumerate(filled[:MOST_ROWS_ABOVE_HEADER]):
            if is_header([rows[each] for each in filled[place : place + 4]]):
                line_end = "\r\n" if "\r\n" in body else "\n"
                return Sheet(rows, at, separator, line_end, text[: len(text) - len(body)])
    raise InputError(f"{path} is not {expected}.")


def defused(field: Field) -> Field:
    """Text that starts like a formula gets the quote that spreadsheets read as "this is text"."""
    return f"'{field}" if isinstance(field, str) and _FORMULA.match(field) else field


def to_csv(rows: Iterable[Sequence[Field]], separator: str = ",", line_end: str = "\r\n") -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=line_end)
    writer.writerows([defused(field) for field in row] for row in rows)
    return text.getvalue()
