"""Lays out a cache line: its parts along the top, and a row for the bytes that a core uses."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from missrate.report.charts import frame
from missrate.report.charts.lettering import fitted, room_for
from missrate.report.charts.shapes import Drawing, Line, Room, Shape, Text, rectangle
from missrate.report.document import Band, ByteMap

LEFT, ROW, SIZE, TALLEST_NAME = 78, 14, 8, 90
NARROW_BYTES = 16
# Its letters are small, so a page shows it larger than other charts.
PAGE_SCALE = 1.25
# No taller than a byte is wide.
UPRIGHT_SIZE = 6.5
# Each use is written out as well, so that none is told by its colour alone.
USES = {"R": ("read", "#a9d6f2"), "W": ("write", "#f5a96b"), ".": ("", "#f4f6f8")}


@dataclass(frozen=True)
class _Ruler:
    offsets: range
    right: float

    def x(self, offset: float) -> float:
        return LEFT + (self.right - LEFT) * (offset - self.offsets.start) / len(self.offsets)

    def fits(self, span: range, text: str) -> bool:
        return room_for(text, SIZE) <= self.x(span.stop) - self.x(span.start)


def lay_out(figure: ByteMap, room: Room) -> Drawing:
    shapes: list[Shape] = []
    if room.is_on_page:
        width, top = room.width / PAGE_SCALE, 4.0
    else:
        width, top = room.width, 26.0
        (title,) = fitted(figure.title, width - 2 * frame.MARGIN, size=12.5)
        shapes.append(Text(frame.MARGIN, 12, title, size=11, bold=True))
    bands = figure.bands
    if room.is_narrow:
        bands = [piece for band in bands for piece in _used_pieces(band)]
    for band in bands:
        ruler = _Ruler(band.offsets, width - 2 * frame.MARGIN)
        top += _names_height(band, ruler)
        shapes += _band(band, ruler, top)
        top += ROW * len(band.rows) + 22
    return Drawing(width, top, shapes)


def _used_pieces(band: Band) -> Iterator[Band]:
    for at in range(0, len(band.offsets), NARROW_BYTES):
        offsets = band.offsets[at : at + NARROW_BYTES]
        rows = [(name, uses[at : at + NARROW_BYTES]) for name, uses in band.rows]
        parts = [
            (within, name)
            for span, name in band.parts
            if (within := range(max(span.start, offsets.start), min(span.stop, offsets.stop)))
        ]
        if any(uses.strip(".") for _, uses in rows):
            yield Band(offsets, parts, rows)


def _names_height(band: Band, ruler: _Ruler) -> float:
    upright = [
        room_for(name, UPRIGHT_SIZE) for span, name in band.parts if not ruler.fits(span, name)
    ]
    return min(max(upright, default=0), TALLEST_NAME) + ROW if band.parts else 0


def _band(band: Band, ruler: _Ruler, top: float) -> Iterator[Shape]:
    bottom = top + ROW * len(band.rows)
    for at, (name, uses) in enumerate(band.rows):
        y = top + ROW * at
        yield Text(LEFT - 5, y + ROW / 2, fitted(name, LEFT - 6, SIZE)[0], "end", SIZE)
        start = band.offsets.start
        for use, run in groupby(uses):
            span = range(start, start := start + len(list(run)))
            left, right, (word, colour) = ruler.x(span.start), ruler.x(span.stop), USES[use]
            yield rectangle(left, y + 1, right, y + ROW - 1, colour)
            if word:
                text = word if ruler.fits(span, word) else use
                yield Text((left + right) / 2, y + ROW / 2, text, "middle", SIZE - 1)
    for span, name in band.parts:
        left, right = ruler.x(span.start), ruler.x(span.stop)
        yield Line([(left, top - 6), (left, top), (right, top), (right, top - 6)], frame.INK, 0.6)
        if ruler.fits(span, name):
            yield Text((left + right) / 2, top - 7, name, "middle", SIZE)
        else:
            (text,) = fitted(name, TALLEST_NAME, UPRIGHT_SIZE)
            yield Text((left + right) / 2, top - 7, text, size=UPRIGHT_SIZE, upwards=True)
    yield Line([(LEFT, bottom), (ruler.right, bottom)], frame.INK, 0.6)
    yield Text(LEFT - 12, bottom + 10, "byte", "end", SIZE)
    for offset in range(band.offsets.start, band.offsets.stop + 1):
        x, is_named = ruler.x(offset), offset % 8 == 0
        yield Line([(x, bottom), (x, bottom + (4 if is_named else 2))], frame.INK, 0.5)
        if is_named:
            yield Text(x, bottom + 10, str(offset), "middle", SIZE)
