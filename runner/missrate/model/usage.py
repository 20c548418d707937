"""How well a variable, or the heap blocks of one line, use D1."""

import re

from missrate.model.record import Record

# Heap blocks are known by the line that allocated them.
SITE = re.compile(r"([^,=]+\.\w+):(\d+)")


class FieldUse(Record):
    """By the first byte of each access."""

    name: str
    offset: int
    size: int
    accesses: int
    misses: int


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
    fields: list[FieldUse] = []
