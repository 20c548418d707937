"""Lays out a strip for each series, filled as high as its shares from 0 to 1: a timeline."""

from dataclasses import replace
from itertools import pairwise

from missrate.report.charts import frame, scales
from missrate.report.charts.shapes import Drawing, Polygon, Room, Shape, rectangle
from missrate.report.document import Chart

TALL_ROW, LOW_ROW, MOST_TALL_ROWS = 24, 12, 8


def lay_out(chart: Chart, room: Room) -> Drawing:
    """A series has one x more than it has y: the edges of its stretches."""
    names = [series.label for series in chart.series]
    row = TALL_ROW if len(names) <= MOST_TALL_ROWS else LOW_ROW
    without_legend = replace(chart, series=[])
    plot = frame.plot_for(without_legend, room, "", names, row * len(names))
    scale = scales.linear([series.x[-1] for series in chart.series], most_steps=5)
    shapes: list[Shape] = list(frame.lower_ticks(plot, scale))
    for at, series in enumerate(chart.series):
        floor, height = plot.top + row * (at + 0.9), 0.8 * row
        edges = [plot.x(scale.share(x)) for x in series.x]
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
