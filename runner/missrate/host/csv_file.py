"""CSV as spreadsheets save it, and CSV that they open as data."""

import csv
import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from missrate.host.files import read_bytes
from missrate.model.errors import InputError

Field = str | int | float | None

LARGEST_TABLE = 32 << 20
MOST_ROWS_ABOVE_HEADER = 20
# A lone dash and a signed number are no formulas.
_FORMULA = re.compile(r"(?![+-](\d+([.,]\d+)?)?\Z)(\s*[=+\-@]|[\t\r])")


class Sheet(NamedTuple):
    rows: list[list[str]]
    header: int
    """The index of the header among the rows."""
    separator: str
    written: list[str]
    """Each row as the file has it, with its quotes and its line end."""
    byte_order_mark: str

    def headings(self) -> list[str]:
        return [cell.strip() for cell in self.rows[self.header]]

    def body(self) -> dict[int, list[str]]:
        """By index, the rows below the header that hold anything, at least as wide as it is."""
        return self._filled(range(self.header + 1, len(self.rows)))

    def above_header(self) -> dict[int, list[str]]:
        """Titles, or else rows that were sorted along with the header."""
        return self._filled(range(self.header))

    def _filled(self, indices: range) -> dict[int, list[str]]:
        width = len(self.rows[self.header])
        return {
            at: [cell.strip() for cell in row] + [""] * (width - len(row))
            for at in indices
            if _is_filled(row := self.rows[at])
        }

    def with_cells(self, cells: Mapping[tuple[int, int], str]) -> bytes:
        """The file with new text in these (row, column). Every other byte stays as it was."""
        written = list(self.written)
        for (row, column), text in cells.items():
            written[row] = _with_cell(written[row], column, text, self.separator)
        return (self.byte_order_mark + "".join(written)).encode(errors="surrogateescape")


def _with_cell(row: str, column: int, text: str, separator: str) -> str:
    content = row.rstrip("\r\n")
    cell = rf'((?:"[^"]*")*[^{separator}]*){separator}'
    cells = re.findall(cell, content + separator)
    cells += [""] * (column + 1 - len(cells))
    cells[column] = to_csv([[text]], separator).removesuffix("\r\n")
    return separator.join(cells) + row[len(content) :]


def _is_filled(row: Sequence[str]) -> bool:
    return any(cell.strip() for cell in row)


def read_sheet(path: Path, is_header: Callable[[list[list[str]]], bool], expected: str) -> Sheet:
    """`is_header` sees a row and the next few. Bytes of any other encoding survive a round trip."""
    text = read_bytes(path, LARGEST_TABLE).decode(errors="surrogateescape")
    body = text.removeprefix("\ufeff")
    if "\0" in body:
        raise InputError(f"{path} is not CSV in UTF-8. Save it as CSV UTF-8.")
    csv.field_size_limit(LARGEST_TABLE)
    lines = io.StringIO(body, newline="").readlines()
    for separator in ",;\t":
        rows, written = _split(lines, separator)
        filled = [at for at, row in enumerate(rows) if _is_filled(row)]
        for place, at in enumerate(filled[:MOST_ROWS_ABOVE_HEADER]):
            if is_header([rows[index] for index in filled[place : place + 4]]):
                sheet = Sheet(rows, at, separator, written, text[: len(text) - len(body)])
                _check_quotes(path, sheet)
                return sheet
    raise InputError(f"{path} is not {expected}.")


def _check_quotes(path: Path, sheet: Sheet) -> None:
    """A quote that is left open swallows all cells and rows up to the next quote, or the end."""
    text = rf"[^{sheet.separator}\r\n]"
    no_quote = rf'[^"{sheet.separator}\r\n]'
    quoted = r'"[^"]*(?:""[^"]*)*" *'
    # In `"Good" work`, the quotes have swallowed nothing.
    plain = rf'(?:"{no_quote}*")?{no_quote}{text}*'
    whole_cell = re.compile(rf"(?:{quoted}|{plain}|)(?:{sheet.separator}|[\r\n]*\Z)")
    for at in range(sheet.header, len(sheet.written)):
        row, start = sheet.written[at], 0
        while '"' in row and start < len(row):
            if not (cell := whole_cell.match(row, start)):
                opening = row[start : start + 40].splitlines()[0]
                raise InputError(
                    f"{path}, row {at + 1}: the quote that opens {opening!r} is never closed at "
                    'the end of its cell. Close it there, and write a quote inside a cell as "".'
                )
            start = cell.end()


def _split(lines: list[str], separator: str) -> tuple[list[list[str]], list[str]]:
    """The rows as cells and as written. A quoted cell may run over several lines."""
    reader = csv.reader(lines, delimiter=separator)
    rows, written, start = [], [], 0
    for row in reader:
        rows.append(row)
        written.append("".join(lines[start : reader.line_num]))
        start = reader.line_num
    return rows, written


def defused(field: Field) -> Field:
    """Text that starts like a formula gets the quote that spreadsheets read as "this is text"."""
    return f"'{field}" if isinstance(field, str) and _FORMULA.match(field) else field


def to_csv(rows: Iterable[Sequence[Field]], separator: str = ",") -> str:
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator)
    writer.writerows([defused(field) for field in row] for row in rows)
    return text.getvalue()
