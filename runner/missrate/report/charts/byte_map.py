"""Lays out a cache line: its parts along the top, and a row for the bytes that a core uses."""

from collections.abc import Iterator
from itertools import groupby

from missrate.report.charts import frame
from missrate.report.charts.lettering import fitted, room_for
from missrate.report.charts.shapes import Drawing, Line, Shape, Text, rectangle
from missrate.report.document import Band, ByteMap

LEFT, RIGHT, ROW, SIZE, TALLEST_NAME = 78, frame.WIDTH - 2 * frame.MARGIN, 14, 8, 90
# No taller than a byte is wide.
UPRIGHT_SIZE = 6.5
# Each use is written out as well, so that none is told by its colour alone.
_USES = {"R": ("read", "#a9d6f2"), "W": ("write", "#f5a96b"), ".": ("", "#f4f6f8")}


def lay_out(figure: ByteMap) -> Drawing:
    (title,) = fitted(figure.title, frame.WIDTH - 2 * frame.MARGIN, size=12.5)
    shapes: list[Shape] = [Text(frame.MARGIN, 12, title, size=11, bold=True)]
    top = 26.0
    for band in figure.bands:
        top += _names_height(band)
        shapes += _band(band, top)
        top += ROW * len(band.rows) + 22
    return Drawing(frame.WIDTH, top, shapes)


def _x(band: Band, offset: float) -> float:
    return LEFT + (RIGHT - LEFT) * (offset - band.offsets.start) / len(band.offsets)


def _fits(band: Band, span: range, text: str) -> bool:
    return room_for(text, SIZE) <= _x(band, span.stop) - _x(band, span.start)


def _names_height(band: Band) -> float:
    upright = [
        room_for(name, UPRIGHT_SIZE) for span, name in band.parts if not _fits(band, span, name)
    ]
    return min(max(upright, default=0), TALLEST_NAME) + ROW if band.parts else 0


def _band(band: Band, top: float) -> Iterator[Shape]:
    bottom = top + ROW * len(band.rows)
    for at, (name, uses) in enumerate(band.rows):
        y = top + ROW * at
        yield Text(LEFT - 5, y + ROW / 2, fitted(name, LEFT - 6, SIZE)[0], "end", SIZE)
        start = band.offsets.start
        for use, run in groupby(uses):
            span = range(start, start := start + len(list(run)))
            left, right, (word, colour) = _x(band, span.start), _x(band, span.stop), _USES[use]
            yield rectangle(left, y + 1, right, y + ROW - 1, colour)
            if word:
                text = word if _fits(band, span, word) else use
                yield Text((left + right) / 2, y + ROW / 2, text, "middle", SIZE - 1)
    for span, name in band.parts:
        left, right = _x(band, span.start), _x(band, span.stop)
        yield Line([(left, top - 6), (left, top), (right, top), (right, top - 6)], frame.INK, 0.6)
        if _fits(band, span, name):
            yield Text((left + right) / 2, top - 7, name, "middle", SIZE)
        else:
            (text,) = fitted(name, TALLEST_NAME, UPRIGHT_SIZE)
            yield Text((left + right) / 2, top - 7, text, size=UPRIGHT_SIZE, upwards=True)
    yield Line([(LEFT, bottom), (RIGHT, bottom)], frame.INK, 0.6)
    yield Text(LEFT - 12, bottom + 10, "byte", "end", SIZE)
    for offset in range(band.offsets.start, band.offsets.stop + 1):
        x, is_named = _x(band, offset), offset % 8 == 0
        yield Line([(x, bottom), (x, bottom + (4 if is_named else 2))], frame.INK, 0.5)
        if is_named:
            yield Text(x, bottom + 10, str(offset), "middle", SIZE)
