"""Lays out a chart of any kind, and draws it as SVG and PDF."""

from missrate.report.charts import bars, byte_map, curves, pdf, strips, svg
from missrate.report.charts.shapes import FILE, Drawing, Room
from missrate.report.document import ByteMap, Chart


def lay_out(chart: Chart | ByteMap, room: Room) -> Drawing:
    if isinstance(chart, ByteMap):
        return byte_map.lay_out(chart, room)
    others = {"bars": bars.lay_out, "stacked": bars.lay_out, "strips": strips.lay_out}
    return others.get(chart.kind, curves.lay_out)(chart, room)


def draw(chart: Chart | ByteMap) -> dict[str, bytes]:
    """The files by suffix. They depend on the chart alone, so a result always gives the same."""
    drawing = lay_out(chart, FILE)
    return {"svg": svg.write(drawing), "pdf": pdf.write(drawing)}
