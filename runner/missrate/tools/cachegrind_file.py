"""Reads cachegrind.out, of any version. Rows go into one array, so that huge files stay cheap."""

import re
from dataclasses import dataclass, field
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from missrate.model.counts import D1_MISSES, MISPREDICTS, Counts
from missrate.model.errors import InputError
from missrate.model.geometry import Geometry, Level
from missrate.model.result import UNKNOWN, FunctionCost, LineCost

LARGEST_PROFILE = 256 << 20
MOST_EVENTS = 32
# The costliest by instructions, by misses and by mispredicts are kept, this many of each.
MOST_FUNCTIONS = 500
MOST_LINES = 2000

Numbers = NDArray[np.int64]

_OLD_NAMES = {"I2mr": "ILmr", "D2mr": "DLmr", "D2mw": "DLmw"}
_LEVELS: dict[bytes, Level] = {b"I1": "I1", b"D1": "D1", b"LL": "LL", b"L2": "LL"}
_CACHE = re.compile(
    rb"(?m)^desc: (I1|D1|LL|L2) cache:\s*([1-9]\d{0,11}) B, ([1-9]\d{0,6}) B, "
    rb"(?:([1-9]\d{0,9})-way|direct)"
)
# A newline in an argument is written raw into `cmd:`, so a file or the summary must follow.
_EVENTS = re.compile(rb"(?m)^events:[ \t]*(\w[\w \t]*)\r?\n(?=\s*(?:fl=|summary:|#|\Z))")
_NOT_A_ROW = re.compile(rb"\n([^\d\r\n][^\r\n]*)")
_ROW_CHARACTERS = b"0123456789 \t\r\n"


@dataclass(frozen=True)
class Profile:
    counts: Counts
    functions: list[FunctionCost] = field(default_factory=list)
    lines: list[LineCost] = field(default_factory=list)
    caches: dict[Level, Geometry] = field(default_factory=dict)
    command: str = ""
    trimmed: bool = False


def is_profile(content: bytes) -> bool:
    return re.search(rb"(?m)^(events|desc|cmd): ", content[: 1 << 16]) is not None


def parse_profile(content: bytes, name: str) -> Profile:
    return _Reader(content, name).read()


class _Reader:
    def __init__(self, content: bytes, name: str) -> None:
        self.content, self.name = content, name
        header = _EVENTS.search(content)
        if header is None:
            if re.search(rb"(?m)^(positions: |creator: callgrind)", content[:4096]):
                raise InputError(f"{name} is callgrind's. Run valgrind --tool=cachegrind instead.")
            self.fail(len(content), "the file ends without an `events:` line and rows")
        self.header, self.body = content[: header.start()], header.end() - 1
        self.events = [_OLD_NAMES.get(event, event) for event in header[1].decode().split()]
        if len(self.events) > MOST_EVENTS:
            self.fail(header.start(), f"there are more than {MOST_EVENTS} events")
        capacity = content.count(b"\n") + 1
        self.rows: Numbers = np.zeros((capacity, 1 + len(self.events)), np.int64)
        self.owners = np.zeros(capacity, np.int32)
        self.used = 0
        self.places: dict[tuple[bytes, bytes], int] = {}

    def fail(self, offset: int, cause: str) -> NoReturn:
        line = self.content.count(b"\n", 0, min(offset, len(self.content) - 1)) + 1
        raise InputError(f"{self.name}, line {line}: {cause}.")

    def read(self) -> Profile:
        file = function = UNKNOWN.encode()
        position = self.body
        for match in _NOT_A_ROW.finditer(self.content, position):
            if match.start() > position:
                self.add_rows(position, match.start(), file, function)
            position, line = match.end(), match[1]
            if line.startswith((b"fl=", b"fi=", b"fe=")):
                file = line[3:]
            elif line.startswith(b"fn="):
                function = line[3:]
            elif line.startswith(b"summary:"):
                return self.finish(self.numbers(line[8:], match.start(1)), match.start(1))
            elif line.strip()[:1].isdigit():
                self.add_rows(match.start(1), position, file, function)
            elif line.strip() and not line.startswith(b"#"):
                self.fail(match.start(1), f"{line[:40].decode(errors='replace')!r} is not a row")
        self.fail(len(self.content), "the file is cut short: it has no `summary:` line")

    def numbers(self, text: bytes, offset: int) -> list[int]:
        words = [b"0" if word == b"." else word for word in text.split()]
        for word in words:
            if not word.isdigit() or len(word) > 18:
                self.fail(offset, f"{word[:24].decode(errors='replace')!r} is not a plain count")
        return [int(word) for word in words]

    def add_rows(self, start: int, end: int, file: bytes, function: bytes) -> None:
        block = self.content[start:end].rstrip()
        if not block:
            return
        first, width = self.used, self.rows.shape[1]
        count = block.lstrip().count(b"\n") + 1
        plain = count > 2 and not block.translate(None, _ROW_CHARACTERS)
        if plain and len(values := np.fromstring(block, np.int64, sep=" ")) == count * width:
            self.rows[first : first + count] = values.reshape(count, width)
            self.used += count
        else:
            for line in block.split(b"\n"):
                if row := self.numbers(line, start):
                    if len(row) > width:
                        self.fail(start, f"the row has more counts than the {width - 1} events")
                    self.rows[self.used, : len(row)] = row
                    self.used += 1
                start += len(line) + 1
        self.owners[first : self.used] = self.places.setdefault((file, function), len(self.places))

    def finish(self, summary: list[int], offset: int) -> Profile:
        rows, owners = self.rows[: self.used], self.owners[: self.used]
        totals = rows[:, 1:].sum(axis=0).tolist()
        if totals != summary + [0] * (len(totals) - len(summary)):
            self.fail(offset, "the rows do not add up to the summary, so the file is damaged")

        places = [(_text(file), _text(function)) for file, function in self.places]
        files = list(dict.fromkeys(file for file, _ in places))
        file_numbers = {file: number for number, file in enumerate(files)}
        file_of = np.array([file_numbers[file] for file, _ in places], np.int64)
        functions, cut_functions = self.costliest(owners.astype(np.int64), MOST_FUNCTIONS)
        lines, cut_lines = self.costliest(
            file_of[owners] << 32 | rows[:, 0] & 0xFFFFFFFF, MOST_LINES
        )
        command = re.search(rb"(?ms)^cmd: ?(.*)", self.header)
        return Profile(
            counts=dict(zip(self.events, totals, strict=True)),
            functions=[
                FunctionCost(name=places[key][1], file=places[key][0], counts=counts)
                for key, counts in functions
            ],
            lines=[
                LineCost(file=files[key >> 32], line=key & 0xFFFFFFFF, counts=counts)
                for key, counts in lines
                if files[key >> 32] != UNKNOWN
            ],
            caches={
                _LEVELS[level]: Geometry(size=int(size), line=int(line), ways=int(ways or 1))
                for level, size, line, ways in _CACHE.findall(self.header)
            },
            command=_text(command[1]).strip() if command else "",
            trimmed=cut_functions or cut_lines,
        )

    def costliest(self, keys: Numbers, most: int) -> tuple[list[tuple[int, Counts]], bool]:
        """Adds up the rows that share a key. Also says whether some keys were left out."""
        distinct, group = np.unique(keys, return_inverse=True)
        rows = self.rows[: self.used, 1:]
        kept = np.full(len(distinct), len(distinct) <= most)
        for ranking in (self.events[:1], D1_MISSES, MISPREDICTS):
            if columns := [self.events.index(name) for name in ranking if name in self.events]:
                cost = np.bincount(group, rows[:, columns].sum(axis=1), len(distinct))
                kept[np.argsort(-cost, kind="stable")[:most]] = True
        sums = np.zeros((int(kept.sum()), len(self.events)), np.int64)
        wanted = kept[group]
        slot = (np.cumsum(kept) - 1)[group[wanted]]
        for column in range(len(self.events)):
            np.add.at(sums[:, column], slot, rows[wanted, column])
        return [
            (key, dict(zip(self.events, values, strict=True)))
            for key, values in zip(distinct[kept].tolist(), sums.tolist(), strict=True)
        ], not kept.all()


def _text(name: bytes) -> str:
    return name.decode(errors="replace")
