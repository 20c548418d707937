"""Reads cachegrind.out, of any version. Rows go into one array, so that huge files stay cheap."""

import re
from array import array
from dataclasses import replace
from typing import NoReturn

import numpy as np

from missrate.model.errors import InputError
from missrate.model.geometry import Geometry, Level
from missrate.model.profile import Profile
from missrate.model.result import UNKNOWN
from missrate.tools.cost_table import CostTable, Numbers

LARGEST_PROFILE = 256 << 20
MOST_EVENTS = 32

_OLD_NAMES = {"I2mr": "ILmr", "D2mr": "DLmr", "D2mw": "DLmw"}
_LEVELS: dict[bytes, Level] = {b"I1": "I1", b"D1": "D1", b"LL": "LL", b"L2": "LL"}
_CACHE = re.compile(
    rb"(?m)^desc: (I1|D1|LL|L2) cache:\s*([1-9]\d{0,11}) B, ([1-9]\d{0,6}) B, "
    rb"(?:([1-9]\d{0,9})-way|direct)"
)
# A newline in an argument is written raw into `cmd:`, so a file or the summary must follow.
_EVENTS = re.compile(rb"(?m)^events:[ \t]*(\w[\w \t]*)\r?\n(?=\s*(?:fl=|summary:|#|\Z))")
_NOT_A_ROW = re.compile(rb"\n([^\d\r\n][^\r\n]*)")
_BATCH_BYTES = 1 << 20
_ROW_CHARACTERS = b"0123456789 \t\r\n"


def is_profile(content: bytes) -> bool:
    return re.search(rb"(?m)^(events|desc|cmd): ", content[: 1 << 16]) is not None


def parse_profile(content: bytes, name: str) -> Profile:
    return _Reader(content, name).read()


def described_caches(header: bytes) -> dict[Level, Geometry]:
    return {
        _LEVELS[level]: Geometry(size=int(size), line=int(line), ways=int(ways or 1))
        for level, size, line, ways in _CACHE.findall(header)
    }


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
        if capacity * len(self.events) > LARGEST_PROFILE:
            raise InputError(f"{name} has more than {LARGEST_PROFILE:,} counts.")
        self.rows: Numbers = np.zeros((capacity, 1 + len(self.events)), np.int64)
        self.owners = np.zeros(capacity, np.int32)
        self.used = 0
        self.waiting: list[tuple[int, bytes, int]] = []
        self.files: dict[bytes, int] = {}
        # A place is a file's number and a function's name: one string is half a tuple's memory.
        self.places: dict[bytes, int] = {}
        self.file_of = array("q")

    def fail(self, offset: int, cause: str) -> NoReturn:
        line = self.content.count(b"\n", 0, min(offset, len(self.content) - 1)) + 1
        raise InputError(f"{self.name}, line {line}: {cause}.")

    def read(self) -> Profile:
        file, function = self.files.setdefault(UNKNOWN.encode(), 0), UNKNOWN.encode()
        position = self.body
        for match in _NOT_A_ROW.finditer(self.content, position):
            if match.start() > position:
                self.queue(position, match.start(), file, function)
            position, line = match.end(), match[1]
            if line.startswith(b"fn="):
                function = line[3:]
            elif line.startswith((b"fl=", b"fi=", b"fe=")):
                file = self.files.setdefault(line[3:], len(self.files))
            elif line.strip()[:1].isdigit():
                self.queue(match.start(), position, file, function)
            elif line.strip() and not line.startswith(b"#"):
                self.convert_queue()
                if line.startswith(b"summary:"):
                    return self.finish(self.numbers(line[8:], match.start(1)), match.start(1))
                self.fail(match.start(1), f"{line[:40].decode(errors='replace')!r} is not a row")
        self.fail(len(self.content), "the file is cut short: it has no `summary:` line")

    def numbers(self, text: bytes, offset: int) -> list[int]:
        words = [b"0" if word == b"." else word for word in text.split()]
        for word in words:
            if not word.isdigit() or len(word) > 18:
                self.fail(offset, f"{word[:24].decode(errors='replace')!r} is not a plain count")
        return [int(word) for word in words]

    def queue(self, start: int, end: int, file: int, function: bytes) -> None:
        """Rows wait to be converted together, as most functions have only a few."""
        if block := self.content[start:end].rstrip():
            owner = self.places.setdefault(b"%d %b" % (file, function), len(self.places))
            if owner == len(self.file_of):
                self.file_of.append(file)
            self.waiting.append((start, block, owner))
            if start - self.waiting[0][0] > _BATCH_BYTES:
                self.convert_queue()

    def convert_queue(self) -> None:
        waiting, self.waiting = self.waiting, []
        text = b"".join([block for _, block, _ in waiting])
        count, width = text.count(b"\n"), self.rows.shape[1]
        plain = count and not text.translate(None, _ROW_CHARACTERS)
        if plain and len(values := np.fromstring(text, np.int64, sep=" ")) == count * width:
            filled = slice(self.used, self.used + count)
            self.rows[filled] = values.reshape(count, width)
            self.owners[filled] = np.repeat(
                [owner for _, _, owner in waiting], [block.count(b"\n") for _, block, _ in waiting]
            )
            self.used += count
            return
        for start, block, owner in waiting:
            for line in block.split(b"\n"):
                if row := self.numbers(line, start):
                    if len(row) > width:
                        self.fail(start, f"the row has more counts than the {width - 1} events")
                    self.rows[self.used, : len(row)] = row
                    self.owners[self.used] = owner
                    self.used += 1
                start += len(line) + 1

    def finish(self, summary: list[int], offset: int) -> Profile:
        places = list(self.places)
        self.places.clear()
        table = CostTable(
            events=self.events,
            rows=self.rows[: self.used],
            owners=self.owners[: self.used],
            file_of=np.array(self.file_of, np.int64),
            files=[_text(file) for file in self.files],
            name_of=lambda owner: _text(places[owner].partition(b" ")[2]),
        )
        totals = list(table.totals().values())
        if totals != summary + [0] * (len(totals) - len(summary)):
            self.fail(offset, "the rows do not add up to the summary, so the file is damaged")
        command = re.search(rb"(?ms)^cmd: ?(.*)", self.header)
        return replace(
            table.profile(),
            caches=described_caches(self.header),
            command=_text(command[1]).strip() if command else "",
        )


def _text(name: bytes) -> str:
    return name.decode(errors="replace")
