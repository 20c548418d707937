"""A chart as a page shows it: drawn for three widths, of which styles/figure.css shows one."""

import re
from base64 import b64encode
from collections.abc import Iterator
from dataclasses import dataclass

from markupsafe import Markup

from missrate.host.resources import digest
from missrate.report.charts import bars, byte_map, curves, frame, inline, pdf, svg
from missrate.report.charts.description import describe
from missrate.report.charts.shapes import FILE, Dots, Drawing, Line, Room, Shape, rectangle
from missrate.report.document import ByteMap, Chart

# A page shows a point as about 1.3 pixels, so these suit a phone, paper and a laptop.
ROOMS = {
    "narrow": Room(290, 190, is_on_page=True),
    "medium": Room(533, 205, is_on_page=True),
    "wide": Room(860, 230, is_on_page=True),
}
KEY_WIDTH, KEY_HEIGHT = 28, 10
_MEDIA_TYPES = {"svg": "image/svg+xml", "pdf": "application/pdf"}


@dataclass(frozen=True)
class Picture:
    drawings: dict[str, Markup]
    legend: list[tuple[Markup, str]]
    description: str
    file_stem: str
    files: dict[str, bytes]
    """By suffix."""

    @property
    def downloads(self) -> dict[str, str]:
        """Each is an address that holds the file itself, since a page may be passed on alone."""
        return {
            suffix: f"data:{_MEDIA_TYPES[suffix]};base64,{b64encode(content).decode()}"
            for suffix, content in self.files.items()
        }


def _lay_out(chart: Chart | ByteMap, room: Room) -> Drawing:
    if isinstance(chart, ByteMap):
        return byte_map.lay_out(chart, room)
    others = {"bars": bars.lay_out, "stacked": bars.lay_out, "strips": bars.lay_out_strips}
    return others.get(chart.kind, curves.lay_out)(chart, room)


def draw(chart: Chart | ByteMap) -> dict[str, bytes]:
    """The files by suffix. They depend on the chart alone, so a result always gives the same."""
    drawing = _lay_out(chart, FILE)
    return {"svg": svg.write(drawing), "pdf": pdf.write(drawing)}


def of(chart: Chart | ByteMap) -> Picture:
    # Patterns are found by name anywhere in the page, but not within a part that is folded away.
    description = describe(chart)
    name = "chart_" + digest([ascii((chart.title, description)).encode()])[:6]
    drawings = {
        kind: Markup(inline.write(_lay_out(chart, room), f"{name}_{kind}"))
        for kind, room in ROOMS.items()
    }
    legend = []
    if isinstance(chart, Chart) and chart.kind != "strips" and len(chart.series) > 1:
        for index, series in enumerate(chart.series):
            key = Drawing(KEY_WIDTH, KEY_HEIGHT, list(_key(chart, index)))
            legend.append((Markup(inline.write(key, f"{name}_{index}")), series.label))
    file_stem = "-".join(re.findall(r"\w+", chart.title.lower()))[:60]
    return Picture(drawings, legend, description, file_stem, draw(chart))


def _key(chart: Chart, index: int) -> Iterator[Shape]:
    colour, middle = frame.colour(chart, index), KEY_HEIGHT / 2
    if chart.kind == "points":
        yield Dots([(x, middle) for x in range(4, KEY_WIDTH, 7)], colour, 1.6, index)
    elif chart.kind in ("lines", "steps"):
        is_level = chart.series[index].is_level
        yield Line([(0, middle), (KEY_WIDTH, middle)], colour, 1.5, is_level, index)
        if chart.kind == "lines" and not is_level:
            yield frame.marker(chart, index, (KEY_WIDTH / 2, middle))
    else:
        yield rectangle(4, 0, KEY_WIDTH, KEY_HEIGHT, colour, index)
