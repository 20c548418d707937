"""Lays out bars that lie on their side, a row for each name: side by side, stacked, or strips.

A bar's length stands for its value, so the axis always starts at zero and is never logarithmic.
"""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

from missrate.report.charts import frame, scales
from missrate.report.charts.lettering import fitted, room_for
from missrate.report.charts.shapes import FILE, Drawing, Polygon, Room, Shape, Text, rectangle
from missrate.report.document import Chart

BAR_ROOM = 19
NAME_ROOM, NARROW_NAME_ROOM, WIDE_NAME_ROOM = 210, 80, 320
TALL_ROW, LOW_ROW, MOST_TALL_ROWS = 24, 12, 8
FILLED = 0.75
"""The part of a row that its bars cover."""


def lay_out(chart: Chart, room: Room) -> Drawing:
    are_above = room.is_narrow and any(room_for(n) > NARROW_NAME_ROOM for n in chart.categories)
    widest = WIDE_NAME_ROOM if room.width > FILE.width else NAME_ROOM
    if are_above:
        widest = int(room.width) - 7 * frame.MARGIN
    names = [fitted(name, widest, most_lines=2) for name in chart.categories]
    bars_in_row = len(chart.series) if chart.kind == "bars" else 1
    name_height = 4 + frame.LEADING * max(map(len, names), default=1)
    if are_above:
        above, row, lines = name_height, name_height + BAR_ROOM * bars_in_row, []
    else:
        above, row = 0, max(BAR_ROOM * bars_in_row, name_height)
        lines = [line for name in names for line in name]
    plot = frame.plot_for(chart, room, chart.x_label, lines, max(row * len(names), 70))

    values = [y for series in chart.series for y in series.y]
    right = plot.right
    if chart.kind == "stacked":
        values = [end for *_, end in frame.spans(chart)]
    else:
        right -= max((room_for(scales.short(y), _value_size(room)) for y in values), default=0)
    measured = replace(plot, right=right, across=scales.linear(values, most_steps=5))

    shapes = list(frame.lower_ticks(measured, has_grid=True))
    shapes += _bars(chart, measured, above)
    for at, name in enumerate(names):
        if are_above:
            bottom = plot.y(1 - at / len(names)) + above
            for up, line in enumerate(reversed(name)):
                shapes.append(Text(plot.left + 4, bottom - 5 - frame.LEADING * up, line))
        else:
            shapes += frame.side_tick(plot, plot.y(1 - (at + 0.5) / len(names)), name)
    shapes += frame.surroundings(chart, plot, chart.x_label, chart.y_label)
    return Drawing(room.width, plot.bottom + frame.BELOW_PLOT, shapes)


def _value_size(room: Room) -> float:
    return 9 if room.is_on_page else 8


def _bars(chart: Chart, plot: frame.Plot, above: float) -> Iterator[Shape]:
    """`above` is how much of each row its name takes."""
    size = _value_size(plot.room)
    for index, category, start, end in frame.spans(chart):
        row = (plot.bottom - plot.top) / len(chart.categories)
        top, thickness = plot.top + row * (category + (1 - FILLED) / 2), (row - above) * FILLED
        top += above * (1 + FILLED) / 2
        left, right = sorted(map(plot.x, (start, end)))
        if chart.kind == "bars":
            thickness /= len(chart.series)
            top += index * thickness
            yield Text(right + 3, top + thickness / 2, scales.short(end), size=size)
        yield rectangle(left, top, right, top + thickness, frame.colour(chart, index), index)


def lay_out_strips(chart: Chart, room: Room) -> Drawing:
    """A timeline: a strip for each series, filled as high as its shares from 0 to 1. A series has
    one x more than it has y: the edges of its stretches."""
    names = [series.label for series in chart.series]
    row = TALL_ROW if len(names) <= MOST_TALL_ROWS else LOW_ROW
    without_legend = replace(chart, series=[])
    plot = frame.plot_for(without_legend, room, "", names, row * len(names))
    scale = scales.linear([series.x[-1] for series in chart.series], most_steps=5)
    timed = replace(plot, across=scale)
    shapes: list[Shape] = list(frame.lower_ticks(timed))
    for at, series in enumerate(chart.series):
        floor, height = plot.top + row * (at + 0.9), 0.8 * row
        edges = [timed.x(x) for x in series.x]
        outline = [
            (x, floor - height * share)
            for stretch, share in zip(pairwise(edges), series.y, strict=True)
            for x in stretch
        ]
        shapes.append(rectangle(edges[0], floor - height, edges[-1], floor, frame.GRID))
        shapes.append(Polygon([(edges[0], floor), *outline, (edges[-1], floor)], frame.COLOURS[0]))
        shapes += frame.side_tick(plot, floor - height / 2, [series.label])
    shapes += frame.surroundings(without_legend, plot, "", chart.x_label)
    return Drawing(room.width, plot.bottom + frame.BELOW_PLOT, shapes)
