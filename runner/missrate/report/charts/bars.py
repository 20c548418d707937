"""Lays out bars that lie on their side, a row for each category: side by side, or stacked."""

from collections.abc import Iterator
from dataclasses import replace

from missrate.report.charts import frame, scales
from missrate.report.charts.lettering import fitted, room_for
from missrate.report.charts.shapes import Drawing, Shape, Text, rectangle
from missrate.report.document import Chart

NAME_ROOM, BAR_ROOM, VALUE_SIZE = 210, 19, 8
FILLED = 0.75
"""The part of a row that its bars cover."""


def lay_out(chart: Chart) -> Drawing:
    names = [fitted(name, NAME_ROOM, most_lines=2) for name in chart.categories]
    bars_in_row = len(chart.series) if chart.kind == "bars" else 1
    row = max(BAR_ROOM * bars_in_row, 4 + frame.LEADING * max(map(len, names), default=1))
    lines = [line for name in names for line in name]
    plot = frame.plot_for(chart, chart.x_label, lines, max(row * len(names), 70))

    values = [y for series in chart.series for y in series.y]
    measured = plot
    if chart.kind == "stacked":
        values = [end for *_, end in _spans(chart)]
    else:
        written = max((room_for(scales.short(y), VALUE_SIZE) for y in values), default=0)
        measured = replace(plot, right=plot.right - written)
    scale = scales.logarithmic(values) if chart.log_y else scales.linear(values, most_steps=5)

    shapes = [*frame.lower_ticks(measured, scale, has_grid=True), *_bars(chart, measured, scale)]
    for at, name in enumerate(names):
        shapes += frame.side_tick(plot, plot.y(1 - (at + 0.5) / len(names)), name)
    shapes += frame.surroundings(chart, plot, chart.x_label, chart.y_label)
    return Drawing(frame.WIDTH, plot.bottom + frame.BELOW_PLOT, shapes)


def _spans(chart: Chart) -> Iterator[tuple[int, int, float, float]]:
    """Each bar's series and category, and the values at which it starts and ends."""
    ends: list[float] = [0] * len(chart.categories)
    for index, series in enumerate(chart.series):
        for category, value in zip(map(int, series.x), series.y, strict=True):
            start = ends[category] if chart.kind == "stacked" else 0
            ends[category] = start + value
            yield index, category, start, ends[category]


def _bars(chart: Chart, plot: frame.Plot, scale: scales.Scale) -> Iterator[Shape]:
    for index, category, start, end in _spans(chart):
        row = (plot.bottom - plot.top) / len(chart.categories)
        top, thickness = plot.top + row * (category + (1 - FILLED) / 2), row * FILLED
        left, right = sorted(plot.x(scale.share(value)) for value in (start, end))
        if chart.kind == "bars":
            thickness /= len(chart.series)
            top += index * thickness
            yield Text(right + 3, top + thickness / 2, scales.short(end), size=VALUE_SIZE)
        yield rectangle(left, top, right, top + thickness, frame.colour(chart, index))
