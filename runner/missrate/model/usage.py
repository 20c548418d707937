"""How well a variable, or the heap blocks of one line, use D1."""

import re

from missrate.model.record import Record

# Heap blocks are known by the line that allocated them, and its caller's if it is in an allocator.
SITE = re.compile(r"([^,=:]+\.\w+):(\d+)(?: from [^,=]+)?")


def title_of(data: str) -> str:
    return f"the block from {data}" if SITE.fullmatch(data) else data


class FieldUse(Record):
    """An access counts for each field that it touches, and its miss for the first of them."""

    name: str
    offset: int
    size: int
    accesses: int
    misses: int
    alignment: int = 1


class Usage(Record):
    loaded_bytes: int = 0
    """In the lines that its accesses loaded."""
    used_bytes: int = 0
    """Of those, the ones that anything touched before the line left."""
    stride: int | None = None
    """That of the instruction which misses on it most, if most of its steps are the same."""
    file: str = ""
    """With the line, where that instruction is."""
    line: int = 0
    pass_length: int = 0
    """How many accesses it makes between two other steps."""
    pass_step: int = 0
    """How far apart most of those passes start. In a tile of a matrix, that is a row."""
    repeats_row: bool = False
    """Whether most of that instruction's passes start where the one before did."""
    changes_column: bool = False
    """Whether most start a little after it."""
    rows_beside: str = ""
    """The data that other instructions walk along rows during those passes, if any."""
    fields: list[FieldUse] = []
    struct: str = ""
    """What the program's own pointer to a heap block points to."""
    first_element: int = 0
    """How far into the block that is."""
    element: int = 0
    row: int = 0
    """The sizes of its struct and of its rows, where its type has them."""
    blocks: int = 0
    """1 for a variable. The next three are of the latest block, as the program ran."""
    address: int = 0
    size: int = 0
    room: int = 0
    """The bytes after it that would move if it grew."""
    parts: list[tuple[int, int]] = []
    """If separate parts of it are walked, as in an arena, how far into it each starts and ends."""
